message start
message cancel

/// Three agents take turns to call deeper. The keeper is in none of those calls.
protocol Nested(Client, Keeper, First, Second, Third, Stranger) {
  message begin
  message done

  initial state Idle {
    Client start to Keeper -> Running
  }
  state Running with Keeper {
    interrupt Client cancel to Keeper -> Cancelled

    initial state Beginning {
      Keeper begin to First -> Calling
    }
    state Calling {
      call Level(First, Second, Third, Stranger) {
        _ -> Reporting
      }
    }
    state Reporting {
      First done to Keeper -> Done
    }
  }
  final Done, Cancelled
}

subprotocol Level(Leader, Next, Other, Stranger) {
  message deeper
  message bottom
  message back

  initial state Choosing {
    Leader deeper to {Next, Other} -> Deeper
    Leader bottom to {Next, Other} -> Working
  }
  state Deeper {
    call Level(Next, Other, Leader, Stranger) {
      _ -> Returning
    }
  }
  state Working {
    call Stream(Leader, Next) and Greet(Leader, Stranger) {
      _ -> Returning
    }
  }
  state Returning {
    Leader back to {Next, Other} -> Returned
  }
  final Returned
}

subprotocol Stream(Writer, Reader) {
  stream message token(text: string)
  message last

  initial state Writing {
    Writer token to Reader -> Writing
    Writer last to Reader -> Written
  }
  final Written
}

subprotocol Greet(Host, Guest) {
  message hello
  message welcome

  initial state Greeting {
    Host hello to Guest -> Greeted
  }
  state Greeted {
    Guest welcome to Host -> Met
  }
  final Met
}

/// The keeper has a dialogue with each member.
protocol Wide(Client, Keeper, Members[1..]) {
  initial state Idle {
    Client start to Keeper -> Running
  }
  state Running with Keeper {
    interrupt Client cancel to Keeper -> Cancelled

    initial state Asking {
      each member in Members with Keeper {
        call Greet(Keeper, member)
      } -> Done
    }
  }
  final Done, Cancelled
}
