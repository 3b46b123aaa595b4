/// An asker puts one question after another to a group, and waits for every answer each time.
protocol Polling(Asker, Members[1..]) {
  message question(body: bytes)
  message answer(body: bytes)
  message stop

  initial state Asking {
    each member in Members with Asker {
      Asker question to member then {
        member answer to Asker
      }
    } -> Answered
  }
  state Answered {
    Asker decides again -> Asking
    Asker stop to Members -> Done
  }
  final Done
}
