/// The two-buyer example of multiparty session types, a reconstruction.
protocol TwoBuyer(Alice, Bob, Seller) {
  message title(book: string)
  message quote(price: int(0..))
  /// What Alice will pay towards the book.
  message share(amount: int(0..))
  message ok(address: string)
  message quit
  message delivery(date: string)

  initial state Start {
    Alice title to Seller then Seller quote to {Alice, Bob} then Alice share to Bob -> Deciding
  }
  state Deciding {
    Bob ok to Seller -> Ordered
    Bob quit to Seller -> Declined
  }
  state Ordered {
    Seller delivery to Bob -> Bought
  }
  final Bought, Declined

  property AliceIsNotTold: always not Alice knows once Ordered
  property SellerHearsFirst: always (sent delivery implies Seller got ok)
}
