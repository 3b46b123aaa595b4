/// An order of six steps among three parties.
protocol Order(Customer, Shop, Bank) {
  message order(item: string, quantity: int(1..1000))
  message invoice(cents: int(1..))
  message pay(card: string, cents: int(1..))
  message paid(reference: string)
  message ship(tracking: string)
  message receipt

  initial state Basket {
    Customer order to Shop -> Ordered
  }
  state Ordered {
    Shop invoice to Customer -> Invoiced
  }
  state Invoiced {
    Customer pay to Bank -> Paying
  }
  state Paying {
    Bank paid to Shop -> Paid
  }
  state Paid {
    Shop ship to Customer -> Shipped
  }
  state Shipped {
    Customer receipt to Shop -> Done
  }
  final Done
}

/// A claim that waits for a person at the shop.
protocol Claim(Customer, Shop) {
  message submit(item: string, cents: int(1..))
  message filed
  message approve

  initial state Drafting {
    Customer submit to Shop -> Filing
  }
  state Filing {
    Shop filed to Customer -> Reviewing
  }
  state Reviewing {
    Shop approve to Customer -> Approved
  }
  final Approved
}

/// A hub asks every member for a price.
protocol Tender(Hub, Members[1..]) {
  message invite(item: string)
  message bid(cents: int(1..))

  initial state Bidding {
    each member in Members with Hub within 1h {
      Hub invite to member then {
        member bid to Hub
      }
    } -> Closed
  }
  final Closed
}
