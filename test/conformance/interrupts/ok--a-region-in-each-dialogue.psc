// expect: ok
// Each dialogue begins in a region of its own, which the hub keeps and sends first in.
protocol Farm(Boss, Workers[1..]) {
  initial state Working { each w in Workers with Boss { call Job(Boss, w) } -> Done }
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
