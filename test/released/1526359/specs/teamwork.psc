/// The four stages of cooperative problem solving, a reconstruction from their description in prose.
/// Private dialogues alternate with announcements to the team, and any member may lead a planning step.
protocol Teamwork(Initiator, Agents[1..]) {
  message release
  /// Every member intends the goal: the intention is now collective.
  message formed(goal: string)
  /// Claims the lead for action allocation and team action.
  message coordinate
  /// Every action has an owner: the commitment is now collective.
  message allocated(plan: string)
  message done(action: string)
  message failed(action: string, reason: string)
  message achieved
  message abandon(reason: string)

  /// Stage 1: the initiator finds out who could help.
  initial state PotentialRecognition {
    each agent in Agents with Initiator {
      call Inquire(Initiator, agent) {
        Willing into Candidates
      }
    } -> TeamFormation
  }

  /// Stage 2: it tries one potential group after another.
  state TeamFormation {
    initial state Choosing {
      Initiator picks some Group[1..] in Candidates -> Persuading
      Initiator release to Candidates -> NoTeam
    }
    state Persuading {
      each member in Group with Initiator {
        call Persuade(Initiator, member) {
          Convinced into Intending
        }
      } -> Persuaded
    }
    state Persuaded {
      when count(Intending) == count(Group):
        Initiator formed to Group
        and release to Candidates - Group -> PlanFormation
      otherwise: Initiator decides tryAgain -> Choosing
    }
  }

  /// Stage 3: subtasks, then actions, then owners, each step under a leader of its own.
  state PlanFormation {
    initial state TaskDivision {
      call Settle({Initiator, Group}) {
        Settled -> MeansEnds
        Unsettled -> Abandoned
      }
    }
    state MeansEnds {
      call Settle({Initiator, Group}) {
        Settled -> Allocation
        Unsettled -> Abandoned
      }
    }
    state Allocation {
      any head in {Initiator, Group} coordinate to {Initiator, Group} - head -> Allocating
    }
    /// Members commit to the coordinator; in the original they may commit to one another.
    state Allocating {
      each member in {Initiator, Group} - head with head {
        call Allocate(head, member) {
          Committed into Owners
        }
      } -> Answered
    }
    state Answered {
      when count(Owners) == count({Initiator, Group} - head): head allocated to {Initiator, Group} - head -> TeamAction
      otherwise: head abandon to {Initiator, Group} - head -> Abandoned
    }
  }

  /// Stage 4: members act and report, and the coordinator announces the result.
  state TeamAction {
    initial state Acting {
      each member in {Initiator, Group} - head with head {
        member done to head into Finishers
        member failed to head
      } -> Reported
    }
    state Reported {
      when count(Finishers) == count({Initiator, Group} - head): head achieved to {Initiator, Group} - head -> Achieved
      otherwise: head abandon to {Initiator, Group} - head -> Abandoned
    }
  }
  final Achieved, Abandoned, NoTeam

  property ActionFollowsCommitment: always (sent done implies sent formed and sent allocated)
}

/// Information seeking, one to one.
subprotocol Inquire(Seeker, Source) {
  message inquire(goal: string)
  message profile(abilities: string[], opportunities: string[], strategy: string)
  message unwilling

  initial state Start {
    Seeker inquire to Source -> Asked
  }
  state Asked {
    Source profile to Seeker -> Willing
    Source unwilling to Seeker -> Unwilling
  }
  final Willing, Unwilling
}

/// Persuasion or deliberation, one to one.
subprotocol Persuade(Speaker, Hearer) {
  message argue(claim: string, grounds: string)
  message challenge(doubt: string)
  message concede
  message dissent

  initial state Speaking {
    Speaker argue to Hearer -> Weighing
  }
  state Weighing {
    Hearer challenge to Speaker -> Speaking
    Hearer concede to Speaker -> Convinced
    Hearer dissent to Speaker -> Unconvinced
  }
  final Convinced, Unconvinced
}

/// One member takes the lead, convinces each of the others, and makes the result a common belief.
subprotocol Settle(Team[2..]) {
  message lead(step: "task division" | "means-end analysis")
  message shared(belief: string)
  message deadlock

  initial state Open {
    any leader in Team lead to Team - leader -> Deliberating
  }
  state Deliberating {
    each member in Team - leader with leader {
      call Persuade(leader, member) {
        Convinced into Believers
      }
    } -> Deliberated
  }
  state Deliberated {
    when count(Believers) == count(Team - leader): leader shared to Team - leader -> Settled
    otherwise: leader deadlock to Team - leader -> Unsettled
  }
  final Settled, Unsettled
}

/// A member takes on its share of the plan, or does not.
subprotocol Allocate(Coordinator, Member) {
  message assign(action: string)
  message commit
  message decline

  initial state Start {
    Coordinator assign to Member -> Assigned
  }
  state Assigned {
    Member commit to Coordinator -> Committed
    Member decline to Coordinator -> Declined
  }
  final Committed, Declined
}
