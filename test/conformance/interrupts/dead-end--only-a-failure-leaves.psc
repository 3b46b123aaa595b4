// expect: dead-end
// If A lives, nothing more can happen.
message go
protocol P(K, A) {
  initial state Start { K go to A -> Running }
  state Running {
    interrupt when failed(A): K decides giveUp -> Done
  }
  final Done
}
