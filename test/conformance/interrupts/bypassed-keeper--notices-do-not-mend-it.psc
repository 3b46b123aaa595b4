// expect: bypassed-keeper
// A notice could tell the keeper of the decision, but the written event must obey the rule.
message go
protocol P(K, A) with notices {
  initial state Start { K go to A -> Running }
  state Running {
    interrupt K decides stop -> Done
    A decides finish -> Done
  }
  final Done
}
