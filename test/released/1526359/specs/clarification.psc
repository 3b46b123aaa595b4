message ask(question: string)
message answer(text: string)

/// A question may be met with a counter-question, to any depth. The latest question is answered first.
protocol Clarification(Asker, Answerer) {
  initial state Start {
    Asker ask to Answerer -> Asked
  }
  state Asked {
    call Reply(Answerer, Asker)
  }
  final Answered

  property AnswersFollowQuestions: always (sent answer implies sent ask)
}

/// The debtor owes an answer, and may first ask as many questions as it likes.
subprotocol Reply(Debtor, Creditor) {
  initial state Owing {
    Debtor answer to Creditor -> Answered
    Debtor ask to Creditor -> Clarifying
  }
  state Clarifying {
    call Reply(Creditor, Debtor) {
      Answered -> Owing
    }
  }
  final Answered
}
