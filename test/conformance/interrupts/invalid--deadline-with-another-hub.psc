// expect: invalid
// A drops members inside a region that K keeps.
message go; message ping; message done
protocol P(K, A, G[1..]) {
  initial state Start { K go to A -> Running }
  state Running {
    interrupt K decides stop -> Done
    initial state Asking { each g in G with A within 5s { A ping to g } -> Asked }
    state Asked { A done to K -> Done }
  }
  final Done
}
