message order(task: string)
message deliver(result: string)
message fail(reason: string)

/// A job passes down a chain of firms, none of them twice, and the result passes back up.
protocol Subcontracting(Customer, Firms[1..]) {
  initial state Start {
    Customer order to one prime in Firms -> Ordered
  }
  state Ordered {
    call Perform(Customer, prime, Firms - prime)
  }
  final Delivered, Failed
}

/// The contractor does the job, gives up, or hires one firm from those not yet in the chain.
subprotocol Perform(Client, Contractor, Pool[0..]) {
  initial state Deciding {
    Contractor deliver to Client -> Delivered
    Contractor fail to Client -> Failed
    Contractor order to one hired in Pool -> Delegated
  }
  state Delegated {
    call Perform(Contractor, hired, Pool - hired) {
      _ -> Finishing
    }
  }
  /// The contractor may reject what was delivered, or make good a failure itself.
  state Finishing {
    Contractor deliver to Client -> Delivered
    Contractor fail to Client -> Failed
  }
  final Delivered, Failed
}
