// Protocols with regions, for the tests of the rules about sight and of machines.

/** Declares the messages that the text sends. */
export function withMessages(text: string): string {
  const sent = new Set(Array.from(text.matchAll(/\b([a-z]\w*) to /g), ([, name]) => `message ${name}`));
  return `${[...sent].join("; ")}\n${text}`;
}

const ask = `subprotocol Ask(X, Y) { initial state S { X ask to Y then Y answer to X -> Done } final Done }`;

/** `Y` does not see the loop end. */
const loop = `subprotocol Loop(X, Y) {
  initial state S { X ask to Y then Y answer to X -> S; X decides stop -> Done } final Done
}`;

/** It begins in a region, which `C` may interrupt. */
const job = `subprotocol Job(K, C, W) {
  initial state Busy with K { interrupt C cancel to K -> Stopped; K work to W then W result to K -> Done }
  final Done, Stopped
}`;

/** Its region can end before any event, so that `Y` sees only the mark, or nothing at all. */
const reserve = `subprotocol Reserve(X, Y) {
  initial state R { interrupt X decides giveUp -> Over; X reserve to Y then Y reserved to X -> Over } final Over
}`;

/** After `note`, `K` cannot tell whether it has returned. */
const mayIdle = `subprotocol MayIdle(K, W) {
  initial state S { K go to W -> A }
  state A { W decides finish then W note to K -> Done; W decides stay then W note to K -> Idle }
  endless state Idle { W decides rest -> Idle }
  final Done
}`;

const undone = (roles: string, group: string, work: string) => `protocol P(C, K, ${roles}) {
  initial state Start { C go to K -> R }
  state R with K {
    interrupt C cancel to K then K undo to ${group} -> Cancelled
    initial state Work { ${work} }
    state Bill { K bill to C -> Done }
  }
  final Done, Cancelled
} ${reserve}`;

export const sound = {
  "an outer undo around a call that begins in a region": undone("W", "W", "call Reserve(K, W) { _ -> Bill }"),
  "an outer undo around parallel calls that begin in regions": undone(
    "A, B",
    "{A, B}",
    "call Reserve(K, A) and Reserve(K, B) { _ -> Bill }",
  ),
  "an outer undo around dialogues that begin in regions": undone(
    "G[1..]",
    "G",
    "each m in G with K { call Reserve(K, m) } -> Bill",
  ),
  "a retry with a new agent": `protocol P(Boss, late W) {
    initial state Start { Boss job to new W -> Working }
    state Working { interrupt when failed(W): Boss job to new W -> Working; W result to Boss -> Done }
    final Done
  }`,
  "a region over parallel calls": `protocol P(C, K, A, B) {
    initial state Start { C go to K -> R }
    state R with K {
      interrupt C cancel to K then K undo to {A, B} -> Cancelled
      initial state Both { call Ask(K, A) and Ask(K, B) { _ -> Over } }
    }
    state Over { K over to C -> Done }
    final Done, Cancelled
  } ${ask}`,
  "a region in each dialogue": `protocol P(K, Ws[1..]) {
    initial state All { each w in Ws with K { call Try(K, w) { Fine into Good; Lost into Gone } } -> Sum }
    state Sum { when count(Gone) == 0: K thanks to Good -> Done; otherwise: K sorry to Good -> Done }
    final Done
  }
  subprotocol Try(K, W) {
    initial state R { interrupt when failed(W): K decides lost -> Lost; K ask to W then W answer to K -> Fine }
    final Fine, Lost
  }`,
  "nested regions with an interrupter each": `protocol P(C, D, K, W) {
    initial state Start { C go to K -> Outer }
    state Outer with K {
      interrupt C cancel to K then K release to W -> Cancelled
      initial state First { K open to D -> Inner }
      state Inner with K { interrupt D skip to K -> Last; K work to W then W result to K -> Last }
      state Last { K over to {C, W} -> Done }
    }
    final Done, Cancelled
  }`,
  "a region that a transition enters afresh": `protocol P(C, K, W) {
    initial state Start { C go to K -> R }
    state R with K {
      interrupt C cancel to K -> Cancelled
      K work to W then W result to K -> Next
    }
    state Next { K again to {C, W} -> R; K over to {C, W} -> Done }
    final Done, Cancelled
  }`,
  "a service that an interrupt may call on": `protocol P(C, K, service Bank) {
    initial state Start { K charge to Bank then K open to C -> R }
    state R with K { interrupt C cancel to K then K refund to Bank -> Cancelled; K decides ship -> Done }
    final Done, Cancelled
  }`,
  "a mark that tells an agent that its call is over": `protocol P(K, W) {
    initial state R { interrupt after 1m: K decides late -> Done; initial state L { call Loop(K, W) { _ -> Done } } }
    final Done
  } ${loop}`,
  "a call that begins in a region, with its interrupter in the event before": `protocol P(C, K, W) {
    initial state Start { C go to K -> Run } state Run { call Job(K, C, W) { _ -> Done } } final Done
  } ${job}`,
  "a mark as the first that an agent sees of a call": `protocol P(K, A, B, W) {
    initial state Start { K go to A -> Run } state Run { call Q(K, A, B, W) } final Done
  }
  subprotocol Q(K, A, B, W) {
    initial state R { interrupt after 1s: K decides late -> Next; K work to W then W result to K -> Next }
    state Next { K forward to A then A pass to B -> Done }
    final Done
  }`,
  "a call with one final, whose last event the agent may or may not be in": `protocol P(K, A, B) {
    initial state R {
      interrupt after 1s: K decides late -> Done
      initial state Run { call Outer(K, A, B) { _ -> Done } }
    }
    final Done
  }
  subprotocol Outer(K, A, B) { initial state S { call Q(K, A, B) } final Done }
  subprotocol Q(K, A, B) {
    initial state S { K go to A -> T } state T { K one to A -> Done; K two to B -> Done } final Done
  }`,
  "a hub that is not the keeper": `protocol P(K, H, Ws[1..]) {
    initial state Start { K go to H -> R }
    state R {
      interrupt after 1s: K stop to H -> Done
      initial state All { each w in Ws with H { H ask to w then { w answer to H } } -> Sum }
      state Sum { H sum to K -> Done }
    }
    final Done
  }`,
  "a region with no way out but an interrupt": `protocol P(C, K, W) {
    initial state Start { C go to K -> R }
    state R with K { interrupt C cancel to K -> Done; initial state Feed { K tick to W -> Feed } }
    final Done
  }`,
  "a call that may never return": `protocol P(K, W, V) {
    initial state R {
      interrupt K stop to W -> Done
      initial state Run { call Q(K, W, V) { _ -> Last } }
      state Last { K over to W -> Done }
    }
    final Done
  }
  subprotocol Q(K, W, V) {
    initial state S { K hello to W -> T }
    state T { K decides quit -> Done; K decides stay -> Feed }
    endless state Feed { K tick to V -> Feed }
    final Done
  }`,
  "an interrupt that leaves out those under a deadline": `protocol P(C, K, Ws[1..]) {
    initial state Start { C go to K -> R }
    state R with K {
      interrupt C cancel to K -> Done
      initial state All { each w in Ws with K within 1s { K ask to w then { w answer to K into In } } -> Sum }
    }
    state Sum { K thanks to In -> Done }
    final Done
  }`,
};

export const faulty: Record<string, readonly [code: string, words: string, text: string]> = {
  "a keeper that cannot tell a return into its region from an endless state": [
    "hidden-choice",
    "must know that `R` has begun; after the other it is in a call that goes to an endless state",
    `protocol P(K, W) {
      initial state Run { call MayIdle(K, W) { _ -> R } }
      state R { interrupt after 1s: K stop to W -> Gone; W over to K -> Done } final Done, Gone
    } ${mayIdle}`,
  ],
  "an interrupter that cannot tell a return into its region from an endless state": [
    "hidden-choice",
    "endless state",
    `protocol P(K, W) {
      initial state Run { call MayIdle(K, W) { _ -> R } }
      state R with W { interrupt K stop to W -> Gone; W over to K -> Done } final Done, Gone
    } ${mayIdle}`,
  ],
  "a keeper that cannot tell a return out of its region from an endless state": [
    "hidden-choice",
    "must know that `R` is over; after the other it is in a call that goes to an endless state",
    `protocol P(K, W) {
      initial state R { interrupt after 1s: K stop to W -> Gone; initial state Run { call MayIdle(K, W) { _ -> Done } } }
      final Done, Gone
    } ${mayIdle}`,
  ],
  "an interrupter that is missing from the event before a call": [
    "blind",
    "it is not in `K go to W`",
    `protocol P(C, K, W) { initial state Start { K go to W -> Run } state Run { call Job(K, C, W) { _ -> Done } } final Done } ${job}`,
  ],
  "an interrupter that is missing from a call's last event": [
    "blind",
    "it sees nothing of the call before",
    `protocol P(C, K, W) {
      initial state Start { C go to K -> First } state First { call Ask(K, W) { _ -> R } }
      state R with K { interrupt C cancel to K -> Done; K over to C -> Done } final Done
    } ${ask}`,
  ],
  "an interrupter of a region in which the conversation starts": [
    "blind",
    "no event enters it",
    `protocol P(C, K) { initial state R with K { interrupt C cancel to K -> Done; K over to C -> Done } final Done }`,
  ],
  "an interrupter of a region in which a dialogue starts": [
    "blind",
    "no event enters it",
    `protocol P(K, Ws[1..]) {
      initial state Start { K go to Ws -> All } state All { each w in Ws with K { call Q(K, w) } -> Done } final Done
    }
    subprotocol Q(K, W) { initial state R with K { interrupt W cancel to K -> Done; K over to W -> Done } final Done }`,
  ],
  "an interrupter that a fresh entry leaves out": [
    "blind",
    "it is not in `K decides retry`",
    `protocol P(C, K) {
      initial state Start { C go to K -> R }
      state R with K { interrupt C cancel to K -> Done; interrupt after 1s: K decides retry -> R; K over to C -> Done }
      final Done
    }`,
  ],
  "an interrupter outside the `among`": [
    "blind",
    "takes no part in state `R`",
    `protocol P(C, K, W) {
      initial state Start { C go to K -> R }
      state R among {K, W} with K { interrupt C cancel to K -> Done; K work to W then W result to K -> Done }
      final Done
    }`,
  ],
  "a sender that sees only a mark": [
    "blind",
    "a mark gives nobody a turn",
    `protocol P(K, W) {
      initial state Start { K go to W -> R }
      state R { interrupt K decides stop -> Undo; W result to K -> Done }
      state Undo { W undone to K -> Done } final Done
    }`,
  ],
  "a rival that sees only a mark": [
    "race",
    "`W` may also send",
    `protocol P(K, W) {
      initial state Start { K go to W -> R }
      state R { interrupt after 1s: K late to W -> Done; W result to K -> Done; K decides stop -> Done }
      final Done
    }`,
  ],
  "a keeper that cannot tell whether the region has ended": [
    "hidden-choice",
    "must know that `R` is over",
    `protocol P(K, W) {
      initial state Start { K go to W -> R }
      state R {
        interrupt after 1s: K late to W -> Done
        initial state A { W decides one -> B; W decides two -> C }
        state B { W note to K -> Out }
        state C { W note to K -> D }
        state D { W last to K -> Done }
      }
      state Out { W last to K -> Done }
      final Done
    }`,
  ],
  "a keeper that cannot tell whether the region has begun": [
    "hidden-choice",
    "must know that `R` has begun",
    `protocol P(K, W) {
      initial state A { W decides one -> B; W decides two -> C }
      state B { W note to K -> R } state C { W note to K -> Out }
      state R { interrupt after 1s: K late to W -> Done; W last to K -> Done }
      state Out { W last to K -> Done }
      final Done
    }`,
  ],
  "an interrupter that cannot tell whether it may interrupt": [
    "hidden-choice",
    "`C` sees the same in two runs",
    `protocol P(K, C) {
      initial state A { K decides one -> B; K decides two -> D }
      state B { K note to C -> R } state D { K note to C -> Out }
      state R with K { interrupt C cancel to K -> Done; K last to C -> Done }
      state Out { K last to C -> Done }
      final Done
    }`,
  ],
  "a keeper that cannot tell whether the call that ends the region has returned": [
    "hidden-choice",
    "is over",
    `protocol P(K, W) {
      initial state Start { K go to W -> R }
      state R { interrupt after 1s: K late to W -> Done; initial state Run { call Q(K, W) { _ -> Done } } }
      final Done
    }
    subprotocol Q(K, W) {
      initial state A { W decides one -> B; W decides two -> C }
      state B { W note to K -> Done } state C { W note to K then W last to K -> Done }
      final Done
    }`,
  ],
  "a keeper that cannot tell a call's end from a run without one": [
    "hidden-choice",
    "is over",
    `protocol P(K, W) {
      initial state Start { K go to W -> R }
      state R { interrupt after 1s: K late to W -> Done; initial state Run { call Q(K, W) { _ -> Done } } }
      final Done
    }
    subprotocol Q(K, W) {
      initial state A { W decides one -> B; W decides two -> C }
      state B { W note to K -> Done } state C { W note to K -> Idle }
      endless state Idle { W decides rest -> Idle }
      final Done
    }`,
  ],
  "an agent that is a member in only one of two runs": [
    "left-waiting",
    "the end of state `R`, after which",
    `protocol P(K, A) {
      initial state S { K decides one -> T; K decides two -> U }
      state T { K hello to A -> Done } state U { K hello to A -> R }
      state R { interrupt after 1s: K decides late -> Last; initial state Idle { K decides rest -> Idle } }
      state Last { K bye to A -> Done }
      final Done
    }`,
  ],
  "a member whom only one of two interrupts needs": [
    "left-waiting",
    "`K undo to W`",
    `protocol P(C, K, W) {
      initial state Start { C go to K -> R }
      state R with K {
        interrupt C cancel to K then K undo to W -> Done
        interrupt after 1s: K late to C -> Done
        K work to W then W result to K -> Done
      }
      final Done
    }`,
  ],
  "a mark that can be of an open call or of the next": [
    "ambiguous-call",
    "cannot tell which call",
    `protocol P(K, service W) { initial state S { call Round(K, W) } final Done }
    subprotocol Round(K, W) {
      initial state R { interrupt K stop to W -> Done; initial state Run { call Q(K, W) { _ -> Again } } }
      state Again { call Round(K, W) }
      final Done
    }
    subprotocol Q(K, W) {
      initial state A { K decides one -> B; K decides two -> C }
      state B { K note to W -> Over } state C { K note to W then K last to W -> Over }
      final Over
    }`,
  ],
  "a send to the agent that has failed": [
    "dropped-recipient",
    "dropped by `failed(W)`",
    `protocol P(K, W) {
      initial state Start { K go to W -> R }
      state R { interrupt when failed(W): K sorry to W -> Done; W result to K -> Done } final Done
    }`,
  ],
  "an outer interrupt for an agent that has failed in a call": [
    "dropped-recipient",
    "`failed(W)`, but `K stop to W`",
    `protocol P(K, W) {
      initial state R { interrupt K stop to W -> Done; initial state Run { call Q(K, W) { _ -> Done } } } final Done
    }
    subprotocol Q(K, W) {
      initial state S { K go to W -> R }
      state R { interrupt when failed(W): K decides lost -> Idle; W result to K -> Done }
      endless state Idle { K decides rest -> Idle }
      final Done
    }`,
  ],
  "an interrupt for those under a deadline": [
    "dropped-recipient",
    "`K stop to Ws`",
    `protocol P(K, Ws[1..]) {
      initial state R {
        interrupt K stop to Ws -> Done
        initial state All { each w in Ws with K within 1s { K ask to w then { w answer to K } } -> Done }
      }
      final Done
    }`,
  ],
  "an event after an interrupt, for those under a deadline in a call": [
    "dropped-recipient",
    "`K bye to Ws`",
    `protocol P(K, Ws[1..]) {
      initial state R { interrupt K decides stop then K bye to Ws -> Done; initial state Run { call Q(K, Ws) } }
      final Done
    }
    subprotocol Q(K, Ws[1..]) {
      initial state All { each w in Ws with K within 1s { K ask to w then { w answer to K } } -> Done } final Done
    }`,
  ],
  "a hub that can fail in its dialogue": [
    "dropped-recipient",
    "can fail inside",
    `protocol P(H, Ws[1..]) { initial state All { each w in Ws with H { call Q(H, w) } -> Done } final Done }
    subprotocol Q(H, W) {
      initial state S { H go to W -> R }
      state R { interrupt when failed(H): W decides lost -> Done; H more to W -> Done }
      final Done
    }`,
  ],
  "a keeper that was not told whose failure it handles": [
    "unknown-recipient",
    "must watch `w`",
    `protocol P(C, K, Ws[1..]) {
      initial state Start { C job to one w in Ws then C go to K -> R }
      state R { interrupt when failed(w): K sorry to C -> Done; C over to K -> Done }
      final Done
    }`,
  ],
  "a role that only a mark could bring": [
    "unknown-recipient",
    "a mark tells no roles",
    `protocol P(K, A, B, W) { initial state Start { K go to A -> Run } state Run { call Q(K, A, B, W) } final Done }
    subprotocol Q(K, A, B, W) {
      initial state R { interrupt after 1s: K decides late -> Next; K work to W then W result to K -> Next }
      state Next { call Tell(K, A) { _ -> Last } }
      state Last { A pass to B -> Done }
      final Done
    }
    subprotocol Tell(X, Y) { initial state S { X tell to Y -> Done } final Done }`,
  ],
};
