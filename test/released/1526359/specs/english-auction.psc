/// An ascending auction, after the FIPA English Auction Interaction Protocol.
/// A bidder abstains in so many words, where FIPA has it stay silent.
protocol EnglishAuction(Auctioneer, Bidders[2..]) {
  message announce(lot: string)
  message cfp(price: int(0..))
  message propose
  message abstain
  message acceptProposal
  message rejectProposal
  message requestPayment(price: int(0..))
  message pay
  message closed

  initial state Start {
    Auctioneer announce to Bidders -> Opening
  }
  state Opening {
    each bidder in Bidders with Auctioneer {
      Auctioneer cfp to bidder then {
        bidder propose to Auctioneer into Willing
        bidder abstain to Auctioneer
      }
    } -> Opened
  }
  state Opened {
    when count(Willing) > 0:
      Auctioneer acceptProposal to one leader in Willing
      and rejectProposal to Willing - leader -> Raising
    otherwise: Auctioneer closed to Bidders -> Unsold
  }
  state Raising {
    each rival in Bidders - leader with Auctioneer {
      Auctioneer cfp to rival then {
        rival propose to Auctioneer into Higher
        rival abstain to Auctioneer
      }
    } -> Raised
  }
  state Raised {
    when count(Higher) > 0:
      Auctioneer acceptProposal to one leader in Higher
      and rejectProposal to Higher - leader -> Raising
    otherwise: Auctioneer decides hammer -> Closing
  }
  /// The best bid may still be under the reserve.
  state Closing {
    Auctioneer requestPayment to leader and closed to Bidders - leader then leader pay to Auctioneer -> Sold
    Auctioneer closed to Bidders -> Unsold
  }
  final Sold, Unsold

  property NoSaleWithoutBid: always (Sold implies Auctioneer got propose)
  property BiddersLearnOfNoSale: always (Unsold implies eventually Bidders knows Unsold)
}
