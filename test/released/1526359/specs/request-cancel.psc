/// FIPA Request with the cancel meta-protocol, a reconstruction.
protocol Request(Initiator, Participant) {
  message request(action: string)
  message refuse(reason: string)
  message agree
  message informDone
  message informResult(result: string)
  message failure(reason: string)
  message notUnderstood(reason: string)
  message cancel
  message cancelDone
  message cancelFailed(reason: string)

  initial state Start {
    Initiator request to Participant -> Active
  }
  state Active {
    Participant informDone to Initiator -> Done
    Participant informResult to Initiator -> Done
    Participant failure to Initiator -> Failed
    Participant notUnderstood to Initiator -> Misunderstood
    Initiator notUnderstood to Participant -> Misunderstood

    /// Agreeing is optional: a quick participant may just report.
    initial state Requested {
      Participant refuse to Initiator -> Refused
      Participant agree to Initiator -> Agreed
      Initiator cancel to Participant -> CancellingRequested
    }
    state Agreed {
      Initiator cancel to Participant -> CancellingAgreed
    }
  }
  /// A failed cancellation resumes the request where it was.
  state Cancelling {
    Participant cancelDone to Initiator -> Cancelled

    initial state CancellingRequested {
      Participant cancelFailed to Initiator -> Requested
    }
    state CancellingAgreed {
      Participant cancelFailed to Initiator -> Agreed
    }
  }
  final Done, Failed, Refused, Cancelled, Misunderstood

  property CancelledOnlyOnRequest: always (Cancelled implies Participant got cancel)
}
