/// A planner gives a task to several workers at once, and cancels the rest when it has enough drafts.
/// An editor then merges those. Workers and editors that die are replaced, for as long as the planner can find others.
protocol FanOut(Client, Planner, late Workers[1..], late Editor) {
  message ask(task: string)
  message merge(drafts: string[])
  message merged(text: string)
  message answer(text: string)
  message sorry

  initial state Start {
    Client ask to Planner -> Planning
  }
  /// The planner comes back here after each attempt, and chooses by the drafts that it has.
  state Planning {
    Planner picks new Workers -> Gathering
    Planner merge to new Editor -> Merging
    Planner sorry to Client -> Failed
  }
  state Gathering {
    interrupt Planner decides enough -> Planning

    /// `within` drops a worker that dies, and lets the others go on.
    initial state Working {
      each worker in Workers with Planner within 10m {
        call Draft(Planner, worker)
      } -> Planning
    }
  }
  state Merging {
    interrupt when failed(Editor): Planner decides retry -> Planning

    Editor merged to Planner -> Answering
  }
  state Answering {
    Planner answer to Client -> Answered
  }
  final Answered, Failed

  property AnswersOnlyWhatWasMerged: always (Answered implies Planner got merged)
  property ClientHearsTheEnd: always ((Answered or Failed) implies eventually (Client got answer or Client got sorry))
  property NoDeathIsADeadEnd: always possibly (Answered or Failed)
}

subprotocol Draft(Planner, Worker) {
  message assign(task: string)
  message draft(text: string)

  initial state Start {
    Planner assign to Worker -> Drafting
  }
  state Drafting {
    Worker draft to Planner -> Drafted
  }
  final Drafted
}
