// expect: bypassed-keeper
// Job begins in a region that K keeps, and the event before the call also goes to B.
message go
protocol P(A, K, B) {
  initial state Start { A go to {K, B} -> Working }
  state Working { call Job(K, B) { _ -> Done } }
  final Done
}
subprotocol Job(Boss, Worker) {
  message job; message result
  initial state Busy {
    interrupt after 5s: Boss decides giveUp -> Late
    Boss job to Worker then Worker result to Boss -> Finished
  }
  final Finished, Late
}
