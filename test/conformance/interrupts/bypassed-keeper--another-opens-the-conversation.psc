// expect: bypassed-keeper
// The conversation starts inside the region, and A may send before the keeper knows of it.
message hello
protocol P(K, A) {
  initial state Running {
    interrupt K decides stop -> Done
    A hello to K -> Done
  }
  final Done
}
