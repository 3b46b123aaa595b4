/// Puts a proposal before the meeting.
message move(text: string)
message second
message withdraw
/// Nobody seconded in time.
message lapse
/// Moves new wording for the motion under debate.
message amend(text: string)
/// Moves that debate end and the vote be taken.
message closure
message ballot
message aye
message nay
message abstain
/// The member did not vote in time, but stays in the meeting.
message missed
message carried(ayes: int(0..), noes: int(0..))
message defeated(ayes: int(0..), noes: int(0..))

/// Multilateral voting, a reconstruction. The chair keeps time and counts, and has no vote.
protocol Voting(Chair, Mover, Others[1..]) {
  initial state Start {
    Mover move to {Chair, Others} -> Moved
  }
  state Moved {
    call Motion(Chair, Mover, Others)
  }
  final Carried, Defeated, Withdrawn, Lapsed

  property NoBallotWithoutSecond: always (sent ballot implies sent second)
}

/// What becomes of a motion once moved. Amendments and closures are motions too.
subprotocol Motion(Chair, Mover, Others[1..]) {
  initial state Pending {
    any seconder in Others second to {Chair, Mover, Others - seconder} -> Debate
    Mover withdraw to {Chair, Others} -> Withdrawn
    after 1m: Chair lapse to {Mover, Others} -> Lapsed
  }
  state Debate {
    any member in {Mover, Others} amend to {Chair, Mover, Others} - member -> Amending
    any member in {Mover, Others} closure to {Chair, Mover, Others} - member -> Closing
    after 5m: Chair ballot to {Mover, Others} -> Balloting
  }
  /// Debate resumes, on the new wording if the amendment was carried.
  state Amending {
    call Motion(Chair, member, {Mover, Others} - member) {
      _ -> Debate
    }
  }
  state Closing {
    call Motion(Chair, member, {Mover, Others} - member) {
      Carried -> Closed
      _ -> Debate
    }
  }
  state Closed {
    Chair ballot to {Mover, Others} -> Balloting
  }
  /// Only the chair sees a vote.
  state Balloting {
    each voter in {Mover, Others} with Chair {
      voter aye to Chair into Ayes
      voter nay to Chair into Noes
      voter abstain to Chair
      after 1m: Chair missed to voter
    } -> Counting
  }
  /// A majority of the votes cast carries the motion; a tie defeats it.
  state Counting {
    when count(Ayes) > count(Noes): Chair carried to {Mover, Others} -> Carried
    otherwise: Chair defeated to {Mover, Others} -> Defeated
  }
  final Carried, Defeated, Withdrawn, Lapsed
}
