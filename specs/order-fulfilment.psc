/// An online order, paid in advance. The customer may cancel until the parcel leaves the warehouse.
/// The money also goes back if the parcel is late or the warehouse fails.
protocol Fulfilment(Customer, Shop, Payments, Warehouse, Carrier) with notices {
  message order(item: string, address: string, card: string)
  message charge(card: string, cents: int(1..))
  message charged
  message declined(reason: string)
  message confirmed
  message rejected(reason: string)
  message cancel
  message dispatched(tracking: string)
  message delivered(signedBy?: string)
  message soldOut
  message late
  message sorry
  message refund
  message refunded(cents: int(1..))

  initial state Basket {
    Customer order to Shop then Shop charge to Payments -> Charging
  }
  state Charging {
    Payments charged to Shop then Shop confirmed to Customer -> Fulfilling
    Payments declined to Shop then Shop rejected to Customer -> Rejected
  }
  state Fulfilling with Shop {
    interrupt after 14d: Shop late to Customer -> Refunding

    initial state InWarehouse with Shop {
      interrupt Customer cancel to Shop -> Refunding
      interrupt when failed(Warehouse): Shop sorry to Customer -> Refunding

      initial state Packing {
        call Pack(Shop, Warehouse, Carrier) {
          Shipped -> Dispatching
          OutOfStock -> SoldOut
        }
      }
    }
    state Dispatching {
      Shop dispatched to Customer -> InTransit
    }
    state InTransit {
      Carrier delivered to Shop -> Arrived
    }
  }
  state Arrived {
    Shop delivered to Customer -> Delivered
  }
  state SoldOut {
    Shop soldOut to Customer -> Refunding
  }
  state Refunding {
    Shop refund to Payments then Payments refunded to Customer -> Refunded
  }
  final Delivered, Refunded, Rejected

  property PaidMeansParcelOrRefund: always (sent charged implies eventually (Delivered or Refunded))
  property NeverBoth: always not (sent refund and sent delivered)
  property CancelledMeansNotShipped: always not (sent cancel and sent shipped)
  property CarrierNeverLearnsOfADecline: always not Carrier knows sent declined
}

/// The parcel leaves with `shipped`. An interrupt before that ends this call for all three.
subprotocol Pack(Shop, Warehouse, Carrier) {
  message pick(item: string, address: string)
  message outOfStock
  message book(address: string, grams: int(1..))
  message booked(tracking: string)
  message shipped(tracking: string)

  initial state Start {
    Shop pick to Warehouse -> Picking
  }
  state Picking {
    Warehouse book to Carrier then Carrier booked to Warehouse -> Loading
    Warehouse outOfStock to Shop -> OutOfStock
  }
  state Loading {
    Warehouse shipped to Shop -> Shipped
  }
  final Shipped, OutOfStock
}
