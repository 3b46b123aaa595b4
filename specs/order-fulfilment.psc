/// An online order. The card is authorised first, and charged only once the parcel is with the carrier.
/// The customer may cancel until the warehouse has packed it.
protocol Fulfilment(Customer, Shop, Payments, Warehouse, Carrier) with notices {
  type Line = { sku: string, quantity: int(1..) }

  message order(lines: Line[], address: string, card: string)
  message authorise(card: string, cents: int(1..))
  message authorised(code: string)
  message declined(reason: string)
  message capture(code: string)
  /// Frees the money that was set aside.
  message release(code: string)
  message pick(lines: Line[], address: string)
  message outOfStock(skus: string[])
  message collect(address: string, grams: int(1..))
  message collected(tracking: string)
  message confirmed(orderNumber: string)
  message rejected(reason: string)
  message cancel
  message dispatched(tracking: string)
  message delivered(signedBy?: string)
  message undeliverable(reason: string)
  message returned(tracking: string)
  message refund(code: string)
  message refunded(cents: int(1..))

  initial state Basket {
    Customer order to Shop then Shop authorise to Payments -> Authorising
  }
  state Authorising {
    Payments authorised to Shop then Shop confirmed to Customer and pick to Warehouse -> Picking
    Payments declined to Shop then Shop rejected to Customer -> Rejected
  }
  state Picking {
    Warehouse collect to Carrier -> Packed
    Warehouse outOfStock to Shop then Shop rejected to Customer and release to Payments -> Rejected
    Customer cancel to Shop then Shop cancel to Warehouse and release to Payments -> Cancelled
  }
  state Packed {
    Carrier collected to Shop then Shop dispatched to Customer and capture to Payments -> InTransit
  }
  state InTransit {
    Carrier delivered to {Customer, Shop} -> Delivered
    Carrier undeliverable to Warehouse then Warehouse returned to Shop -> Refunding
  }
  state Refunding {
    Shop refund to Payments then Payments refunded to Customer -> Refunded
  }
  final Delivered, Refunded, Rejected, Cancelled

  property ChargedOnlyOnceShipped: always (sent capture implies Shop got collected)
  property NoMoneyStaysHeld: always (sent authorised implies eventually (sent capture or sent release))
  property CarrierNeverLearnsOfADecline: always not Carrier knows sent declined
}
