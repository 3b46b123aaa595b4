import { Sample, show } from "./types.psc"

/// Every type of payload, there and back.
protocol Echo(Caller, Mirror) {
  message shown(sample: Sample)

  initial state Start { Caller show to Mirror then Mirror shown to Caller -> Done }
  final Done
}

/* Nested states, a parent's timer, and a race between two agents. */
protocol Job(Client, Worker) {
  message start; message progress(percent: int(0..100)); message done; message cancel(why: string); message expire

  initial state Idle { Client start to Worker -> Running }
  state Running {
    after 1m: Client expire to Worker -> Expired
    Client cancel to Worker -> Cancelled
    Worker done to Client -> Done
    initial state Working { Worker progress to Client -> Working }
  }
  final Done, Cancelled, Expired
}

// A race within a group, and an event with two messages.
protocol Raffle(Host, Players[2..]) {
  message open; message enter(ticket: int); message win; message lose

  initial state Start { Host open to Players -> Open }
  state Open { any first in Players enter to {Host, Players} -> Drawing }
  state Drawing { Host win to some Winners[1..] in Players and lose to Players - Winners -> Drawn }
  final Drawn
}

// A dialogue that is a call.
protocol Survey(Asker, Panel[1..]) {
  initial state Asking {
    each member in Panel with Asker { call Question(Asker, member) { Yes into Keen } } -> Counting
  }
  state Counting {
    when 2 * count(Keen) > count(Panel) and count(Keen) != 0: Asker decides go -> Popular
    otherwise: Asker decides stop -> Unpopular
  }
  final Popular, Unpopular
}

subprotocol Question(Asker, Member) {
  message question; message yes; message no

  initial state Start { Asker question to Member -> Asked }
  state Asked { Member yes to Asker -> Yes; Member no to Asker -> No }
  final Yes, No
}
