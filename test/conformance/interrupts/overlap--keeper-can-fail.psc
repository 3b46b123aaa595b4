// expect: overlap
// The keeper is picked from the group whose failure it would handle.
message go; message done
protocol P(A, G[2..]) {
  initial state Start { A go to one k in G -> Running }
  state Running {
    interrupt when failed(G): k decides giveUp -> Done
    k done to A -> Done
  }
  final Done
}
