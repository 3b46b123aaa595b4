// expect: bypassed-keeper
// The interrupt reaches B without passing through the keeper.
message go; message cancel; message done
protocol P(K, A, B) {
  initial state Start { K go to {A, B} -> Running }
  state Running with K {
    interrupt A cancel to {K, B} -> Done
    B done to K -> Done
  }
  final Done
}
