/// Textbook two-phase commit, a reconstruction. A participant that dies is dropped; its recovery is not described.
protocol TwoPhaseCommit(Coordinator, Participants[1..]) {
  message prepare(transaction: string)
  message yes
  message no(reason: string)
  message commit
  message abort
  /// The decision has been applied.
  message ack

  /// Whoever votes no, or too late, aborts at once and hears no more.
  initial state Voting {
    each voter in Participants with Coordinator within 10s {
      Coordinator prepare to voter then {
        voter yes to Coordinator into Prepared
        voter no to Coordinator
      }
    } -> Deciding
  }
  state Deciding {
    when count(Prepared) == count(Participants): Coordinator decides commit -> Committing
    otherwise: Coordinator decides abort -> Aborting
  }
  state Committing {
    each member in Prepared with Coordinator within 1m {
      Coordinator commit to member then {
        member ack to Coordinator
      }
    } -> Committed
  }
  state Aborting {
    each member in Prepared with Coordinator within 1m {
      Coordinator abort to member then {
        member ack to Coordinator
      }
    } -> Aborted
  }
  final Committed, Aborted

  property OneDecision: always not (sent commit and sent abort)
  property AnyVoteIsAVeto: always (sent no implies not sent commit)
}
