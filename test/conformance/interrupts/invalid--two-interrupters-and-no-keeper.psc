// expect: invalid
// Either K or A could keep the region.
message go; message cancel
protocol P(K, A) {
  initial state Start { K go to A -> Running }
  state Running {
    interrupt K decides stop -> Done
    interrupt A cancel to K -> Done
  }
  final Done
}
