/// The FIPA Contract Net, a reconstruction. One call for proposals; any number of them may be accepted.
/// Every message to a participant is under a deadline, so one that dies at any point is dropped.
protocol ContractNet(Initiator, Participants[1..]) {
  message cfp(task: string)
  message propose(price: int(0..))
  message refuse(reason: string)
  message accept
  message reject
  message inform(result: string)
  message failure(reason: string)

  initial state Bidding {
    each bidder in Participants with Initiator within 30s {
      Initiator cfp to bidder then {
        bidder propose to Initiator into Proposers
        bidder refuse to Initiator
      }
    } -> Choosing
  }
  state Choosing {
    Initiator picks some Winners[0..] in Proposers -> Rejecting
  }
  state Rejecting {
    each loser in Proposers - Winners with Initiator within 30s {
      Initiator reject to loser
    } -> Working
  }
  state Working {
    each winner in Winners with Initiator within 1h {
      Initiator accept to winner then {
        winner inform to Initiator into Delivered
        winner failure to Initiator
      }
    } -> Reviewing
  }
  state Reviewing {
    when count(Delivered) >= 1: Initiator decides done -> Done
    otherwise: Initiator decides giveUp -> NotDone
  }
  final Done, NotDone

  property NoResultWithoutAward: always (sent inform implies sent accept)
  property DoneMeansDelivered: always (Done implies sent inform)
}
