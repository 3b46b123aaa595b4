// expect: ok
// run.ts: ann dies inside `each … within`, so she is dropped, and `Hub` and `Clerk` end in `Done`.
// In release 1526359 `Clerk`, whose latest event came from ann, probes only her, and abandons the conversation.
protocol Survey(Hub, Clerk, Members[2..]) {
  message open; message lead; message note; message ask; message answer; message result
  initial state Start {
    Hub open to Clerk and lead to one first in Members then first note to {Clerk, Hub} -> Asking
  }
  state Asking {
    each member in Members with Hub within 5m {
      Hub ask to member then { member answer to Hub }
    } -> Closing
  }
  state Closing { Hub result to Clerk -> Done }
  final Done
}
