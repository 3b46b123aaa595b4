// expect: bypassed-keeper
// The event that leaves is to the keeper alone, but its message is streamed.
message go; stream message last
protocol P(K, A, B) {
  initial state Start { K go to {A, B} -> Running }
  state Running {
    interrupt K decides stop -> Done
    A last to K -> Done
  }
  final Done
}
