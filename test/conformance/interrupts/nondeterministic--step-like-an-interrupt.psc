// expect: nondeterministic
// The second step of the chain is the same event as the interrupt.
message go; message cancel
protocol P(K, A) {
  initial state Start { K go to A -> Running }
  state Running with K {
    interrupt A cancel to K -> Done
    K go to A then A cancel to K -> Done
  }
  final Done
}
