// expect: ok
// One interrupt ends both calls. Their join leaves the region, and their hub is its keeper.
message book; message booked; message cancel
protocol Trip(Guest, Desk, Hotel, Airline) {
  initial state Start { Guest book to Desk -> Booking }
  state Booking with Desk {
    interrupt Guest cancel to Desk -> Cancelled
    initial state Asking { call Ask(Desk, Hotel) and Ask(Desk, Airline) { _ -> Confirming } }
  }
  state Confirming { Desk booked to Guest -> Booked }
  final Booked, Cancelled
}
subprotocol Ask(Asker, Giver) {
  message request; message grant
  initial state Start { Asker request to Giver then Giver grant to Asker -> Granted }
  final Granted
}
