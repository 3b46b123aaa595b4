/// A buyer may take private advice before answering a quote.
protocol Purchase(Buyer, Seller, Advisor) {
  message request(item: string)
  message quote(price: int(0..))
  message ask(price: int)
  message advice(buy: bool)
  message accept
  message reject

  initial state Start {
    Buyer request to Seller then Seller quote to Buyer -> Quoted
  }
  state Quoted {
    Buyer ask to Advisor -> Consulting
    Buyer accept to Seller -> Sold
    Buyer reject to Seller -> Declined
  }
  state Consulting among {Buyer, Advisor} {
    Advisor advice to Buyer -> Advised
  }
  state Advised {
    Buyer accept to Seller -> Sold
    Buyer reject to Seller -> Declined
  }
  final Sold, Declined

  property AdviceIsPrivate: always not Seller knows once Consulting
}
