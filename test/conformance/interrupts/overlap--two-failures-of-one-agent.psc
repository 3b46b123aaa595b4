// expect: overlap
// If A fails, either interrupt could be taken.
message go; message done
protocol P(K, A, B) {
  initial state Start { K go to {A, B} -> Running }
  state Running {
    interrupt when failed(A): K decides retry -> Done
    interrupt when failed({A, B}): K decides giveUp -> Done
    A done to K -> Done
  }
  final Done
}
