/// A platform offers a trip to the drivers nearby, and gives it to one of those who bid in time.
/// A rider who cancels once the car has come, or who does not turn up, pays a fee.
protocol Ride(Rider, Platform, Drivers[1..], Payments) with notices {
  type Place = { latitude: float, longitude: float }

  message request(pickup: Place, destination: Place)
  message offer(pickup: Place, cents: int(1..))
  message accept(minutesAway: int(0..))
  message pass
  message noCars
  /// Introduces the rider and the driver to each other.
  message matched(plate: string, minutesAway: int(0..), destination: Place)
  message position(at: Place)
  message arrived
  message cancel
  message noShow
  message started
  message finished(metres: int(0..), seconds: int(0..))
  message charge(account: string, cents: int(1..))
  message receipt(cents: int(1..))
  message failed(reason: string)
  message owing(cents: int(1..))

  initial state Start {
    Rider request to Platform -> Offering
  }
  state Offering {
    each nearby in Drivers with Platform within 15s {
      Platform offer to nearby then {
        nearby accept to Platform into Willing
        nearby pass to Platform
      }
    } -> Matching
  }
  state Matching {
    when count(Willing) > 0: Platform picks one driver in Willing and matched to {Rider, driver} -> Approaching
    otherwise: Platform noCars to Rider -> Unserved
  }
  state Approaching {
    driver position to Rider -> Approaching
    driver arrived to Rider -> Waiting
    Rider cancel to Platform then Platform cancel to driver -> Cancelled
  }
  state Waiting {
    driver started to Platform then driver finished to Platform -> Billing
    Rider cancel to Platform then Platform cancel to driver -> Billing
    after 5m: driver noShow to Platform -> Billing
  }
  state Billing {
    Platform charge to Payments -> Charging
  }
  state Charging {
    Payments receipt to Rider -> Paid
    Payments failed to Platform then Platform owing to Rider -> Owing
  }
  final Paid, Owing, Cancelled, Unserved

  property NoChargeBeforeTheCarComes: always (sent charge implies sent arrived)
}
