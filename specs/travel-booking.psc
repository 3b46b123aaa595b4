/// An agency holds a flight and a room side by side. The traveller pays before the holds run out, or loses them.
protocol Booking(Traveller, Agency, Airline, Hotel, Payments) with notices {
  message request(destination: string, arrival: string, nights: int(1..))
  message soldOut
  message itinerary(flight: string, hotel: string, cents: int(1..))
  message pay(card: string, cents: int(1..))
  message paid(receipt: string)
  message declined(reason: string)
  message withdraw
  message expired
  message release(reference: string)
  message confirm(reference: string)
  message ticket(number: string)
  message voucher(number: string)

  initial state Start {
    Traveller request to Agency -> Holding
  }
  state Holding {
    call Hold(Agency, Airline) and Hold(Agency, Hotel) {
      (Held, Held) -> Quoting
      (Held, Full) -> NoRoom
      (Full, Held) -> NoFlight
      (Full, Full) -> Neither
    }
  }
  state NoRoom {
    Agency soldOut to Traveller and release to Airline -> Unavailable
  }
  state NoFlight {
    Agency soldOut to Traveller and release to Hotel -> Unavailable
  }
  state Neither {
    Agency soldOut to Traveller -> Unavailable
  }
  state Quoting {
    Agency itinerary to Traveller -> Quoted
  }
  state Quoted {
    Traveller pay to Payments -> Paying
    Traveller withdraw to Agency then Agency release to {Airline, Hotel} -> Dropped
    after 20m: Agency expired to Traveller and release to {Airline, Hotel} -> Dropped
  }
  state Paying {
    Payments paid to Agency then Agency confirm to {Airline, Hotel} -> Issuing
    Payments declined to Traveller -> Quoted
  }
  state Issuing {
    Airline ticket to Traveller then Hotel voucher to Traveller -> Booked
  }
  final Booked, Unavailable, Dropped

  property TicketsArePaidFor: always (sent ticket implies Agency got paid)
  property SuppliersNeverLearnOfADecline: always not (Airline knows sent declined or Hotel knows sent declined)
}

subprotocol Hold(Agent, Supplier) {
  message hold(details: string)
  message held(reference: string, cents: int(1..))
  message full

  initial state Start {
    Agent hold to Supplier -> Asked
  }
  state Asked {
    Supplier held to Agent -> Held
    Supplier full to Agent -> Full
  }
  final Held, Full
}
