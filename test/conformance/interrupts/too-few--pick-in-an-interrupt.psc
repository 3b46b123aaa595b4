// expect: too-few
// An interrupt cannot be disabled, and Spares may be empty.
message go; message done
protocol P(K, A, Spares[0..]) {
  initial state Start { K go to A -> Running }
  state Running {
    interrupt after 5s: K go to one s in Spares -> Done
    A done to K -> Done
  }
  final Done
}
