type Terms = { price: int(0..), details?: string }

/// Asks about terms, without commitment.
message request(terms: Terms)
/// Answers a request with other terms, without commitment.
message suggest(terms: Terms)
/// Binding and final: take it or leave it.
message offer(terms: Terms)
/// Binding, but open to a further request.
message propose(terms: Terms)
message agree
message reject
message timeout

/// Bilateral negotiation, a reconstruction. The parties swap roles at every turn.
protocol Negotiation(Opener, Partner) {
  initial state Start {
    Opener request to Partner -> Requested
    Opener offer to Partner -> Offered
    Opener propose to Partner -> Proposed
  }
  state Requested {
    call AfterRequest(Partner, Opener)
  }
  state Offered {
    call AfterOffer(Partner, Opener)
  }
  state Proposed {
    call AfterProposal(Partner, Opener)
  }
  final Agreed, Rejected, TimedOut

  property OnlyBindingTermsAreAgreed: always (Agreed implies sent offer or sent propose)
}

/// The speaker's turn after a request or a suggestion. Either party may walk away.
subprotocol AfterRequest(Speaker, Hearer) {
  initial state Turn {
    Speaker suggest to Hearer -> Requested
    Speaker offer to Hearer -> Offered
    Speaker propose to Hearer -> Proposed
    Speaker reject to Hearer -> Rejected
    Hearer reject to Speaker -> Rejected
    after 5m: Hearer timeout to Speaker -> TimedOut
  }
  state Requested {
    call AfterRequest(Hearer, Speaker)
  }
  state Offered {
    call AfterOffer(Hearer, Speaker)
  }
  state Proposed {
    call AfterProposal(Hearer, Speaker)
  }
  final Agreed, Rejected, TimedOut
}

/// The speaker's turn after an offer.
subprotocol AfterOffer(Speaker, Hearer) {
  initial state Turn {
    Speaker agree to Hearer -> Agreed
    Speaker reject to Hearer -> Rejected
    Hearer reject to Speaker -> Rejected
    after 5m: Hearer timeout to Speaker -> TimedOut
  }
  final Agreed, Rejected, TimedOut
}

/// The speaker's turn after a proposal.
subprotocol AfterProposal(Speaker, Hearer) {
  initial state Turn {
    Speaker agree to Hearer -> Agreed
    Speaker request to Hearer -> Requested
    Speaker reject to Hearer -> Rejected
    Hearer reject to Speaker -> Rejected
    after 5m: Hearer timeout to Speaker -> TimedOut
  }
  state Requested {
    call AfterRequest(Hearer, Speaker)
  }
  final Agreed, Rejected, TimedOut
}
