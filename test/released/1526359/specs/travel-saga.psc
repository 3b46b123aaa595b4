/// A saga: reserve a flight and a room side by side, take payment, and undo what was done if a step fails.
/// The suppliers are services: after a reservation they hear again only if it must be undone.
protocol Trip(Traveller, Agency, service Airline, service Hotel, Bank) {
  message book(destination: string, nights: int(1..))
  message charge(amount: int(0..))
  message paid(receipt: string)
  message declined(reason: string)
  message booked(flight: string, room: string)
  message sorry(reason: string)

  initial state Start {
    Traveller book to Agency -> Reserving
  }
  state Reserving {
    call Reserve(Agency, Airline) and Reserve(Agency, Hotel) {
      (Held, Held) -> Paying
      (Held, _) -> UndoFlight
      (_, Held) -> UndoRoom
      _ -> Apologising
    }
  }
  state Paying {
    Agency charge to Bank -> Charging
  }
  state Charging {
    Bank paid to Agency then Agency booked to Traveller -> Booked
    Bank declined to Agency -> UndoBoth
  }
  state UndoFlight {
    call Compensate(Agency, Airline) {
      Undone -> Apologising
    }
  }
  state UndoRoom {
    call Compensate(Agency, Hotel) {
      Undone -> Apologising
    }
  }
  state UndoBoth {
    call Compensate(Agency, Airline) and Compensate(Agency, Hotel) {
      (Undone, Undone) -> Apologising
    }
  }
  state Apologising {
    Agency sorry to Traveller -> NotBooked
  }
  final Booked, NotBooked

  property BookedMeansPaid: always (Booked implies Agency got paid)
  property PaidIsNeverUndone: always not (sent paid and sent undo)
}

subprotocol Reserve(Customer, Supplier) {
  message reserve(details: string)
  message held(reference: string, price: int(0..))
  message unavailable
  /// Too late: the supplier must release anything it has set aside.
  message abandon

  initial state Start {
    Customer reserve to Supplier -> Asked
  }
  state Asked {
    Supplier held to Customer -> Held
    Supplier unavailable to Customer -> NotHeld
    after 30s: Customer abandon to Supplier -> NotHeld
  }
  final Held, NotHeld
}

/// Retried until it succeeds.
subprotocol Compensate(Customer, Supplier) {
  message undo(reference: string)
  message undone
  message busy

  initial state Start {
    Customer undo to Supplier -> Asked
  }
  state Asked {
    Supplier undone to Customer -> Undone
    Supplier busy to Customer -> Pausing
  }
  state Pausing {
    after 5s: Customer undo to Supplier -> Asked
  }
  final Undone
}
