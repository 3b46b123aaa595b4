// expect: invalid
// The region would be open inside itself.
message go
protocol P(K, A) {
  initial state Running {
    interrupt K decides stop -> Done
    initial state Start { K go to A -> Again }
    state Again { call P(K, A) }
  }
  final Done
}
