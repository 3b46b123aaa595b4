// expect: bypassed-keeper
// The join leaves the region, and only its hub, A, knows of it.
message go; message ping
protocol P(K, A, G[1..]) {
  initial state Start { K go to A -> Running }
  state Running {
    interrupt K decides stop -> Done
    initial state Asking { each g in G with A { A ping to g } -> Done }
  }
  final Done
}
