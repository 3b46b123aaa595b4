/// An order with a race, multicasts and three endings. Each `mark` is drawn anew whenever a handler runs.
protocol Order(Customer, Shop, Bank) {
  message order(key: string, mark: string)
  message cancel(mark: string)
  message invoice(mark: string)
  message pay(mark: string)
  message paid(mark: string)
  message declined(mark: string)
  message ship(mark: string)

  initial state Basket {
    Customer order to {Shop, Bank} -> Ordered
  }
  state Ordered {
    Shop invoice to {Customer, Bank} -> Invoiced
    Customer cancel to {Shop, Bank} -> Cancelled
  }
  state Invoiced {
    Customer pay to Bank -> Paying
  }
  state Paying {
    Bank paid to {Customer, Shop} -> Paid
    Bank declined to {Customer, Shop} -> Declined
  }
  state Paid {
    Shop ship to {Customer, Bank} -> Shipped
  }
  final Shipped, Declined, Cancelled
}
