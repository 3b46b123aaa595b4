// expect: no-exit
// If A lives, the loop never ends.
message go; message tick
protocol P(K, A) {
  initial state Start { K go to A -> Running }
  state Running {
    interrupt when failed(A): K decides giveUp -> Done
    initial state Ticking { A tick to K -> Ticking }
  }
  final Done
}
