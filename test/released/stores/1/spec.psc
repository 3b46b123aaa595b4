protocol Review(Author, Editor) {
  message submit(title: string); message approve(note: string); message withdraw

  initial state Drafting { Author submit to Editor -> Reviewing }
  state Reviewing { Editor approve to Author -> Approved; Author withdraw to Editor -> Withdrawn }
  final Approved, Withdrawn
}

protocol Offer(Seller, Buyer) {
  message offer; message accept; message expire

  initial state Start { Seller offer to Buyer -> Offered }
  state Offered { Buyer accept to Seller -> Accepted; after 10m: Seller expire to Buyer -> Expired }
  final Accepted, Expired
}

message ask; message answer

protocol Chat(Asker, Answerer) {
  initial state Start { Asker ask to Answerer -> Asked }
  state Asked { call Reply(Asker, Answerer) { Answered -> Done } }
  final Done
}

subprotocol Reply(Creditor, Debtor) {
  initial state Owing { Debtor answer to Creditor -> Answered; Debtor ask to Creditor -> Clarifying }
  state Clarifying { call Reply(Debtor, Creditor) { Answered -> Owing } }
  final Answered
}

protocol Poll(Hub, Members[1..]) {
  message invite; message vote(seats: int)

  initial state Asking {
    each member in Members with Hub { Hub invite to member then { member vote to Hub into Voters } } -> Counting
  }
  state Counting { Hub decides count -> Counted }
  final Counted
}
