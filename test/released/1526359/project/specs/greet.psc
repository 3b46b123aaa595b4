protocol Greet(Host, Guests[1..]) {
  message hello
  message spare

  initial state Start {
    Host hello to Guests -> Done
  }
  // psc-ignore unreachable-state: the next version will end there
  final Done, Later

  property Greets: eventually sent hello
}
