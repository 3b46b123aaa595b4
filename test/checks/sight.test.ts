// Parts of the rules about sight on which no conformance file depends.
import { expect, test } from "vitest";
import { compile } from "../../src/index.js";

const dropping = "state T { each x in {X} with Y within 1s { Y a to x then { x b to Y into In } } -> U }";

test.each([
  [
    "a sender after a call that may have gone on for ever unseen",
    "hidden-choice",
    `message note message last protocol P(K, W) {
      initial state Run { call Q(K, W) { _ -> Next } } state Next { K last to W -> Done } final Done
    }
    subprotocol Q(K, W) {
      initial state A { W decides one -> B; W decides two -> C }
      state B { W note to K -> Done } state C { W note to K -> Idle }
      endless state Idle { W decides rest -> Idle }
      final Done
    }`,
  ],
  [
    "two labels that would share a code on the wire",
    "limit",
    `message mdltre4 message meh9j4w protocol P(A, B) { initial state S { A mdltre4 to B -> Done; A meh9j4w to B -> Done } final Done }`,
  ],
  [
    "a timer whose state is entered unseen",
    "blind",
    `message go message wake message late protocol P(A, B, C) {
      initial state Start { A go to B -> Outer }
      state Outer {
        initial state First { call Wake(B, C) { _ -> Second } }
        state Second {}
        after 1s: C late to B -> Done
      }
      final Done
    }
    subprotocol Wake(X, Y) { initial state S { X wake to Y -> Done } final Done }`,
  ],
  [
    "a timer whose call begins unseen",
    "blind",
    `message go message wake message late protocol P(A, B, C) {
      initial state Start { A go to B -> Calling } state Calling { call Timed(B, C) } final Done
    }
    subprotocol Timed(B, C) {
      initial state Outer {
        initial state First { call Wake(B, C) { _ -> Second } } state Second {}
        after 1s: C late to B -> Done
      }
      final Done
    }
    subprotocol Wake(X, Y) { initial state S { X wake to Y -> Done } final Done }`,
  ],
  [
    "a turn to act that depends on whether a call has ended",
    "hidden-choice",
    `message m message more message reply protocol P(A, B) {
      initial state Calling { call Q(A, B) { _ -> Replying } } state Replying { B reply to A -> Done } final Done
    }
    subprotocol Q(X, Y) {
      initial state S { X decides one then X m to Y -> Done; X decides two then X m to Y then X more to Y -> Done } final Done
    }`,
  ],
  [
    "any number of calls that begin unseen, and each want an answer",
    "ambiguous-call",
    `message ask message answer protocol P(A, B) {
      initial state Start { A ask to B -> Answering; A decides deeper -> Below }
      state Below { call P(A, B) { Done -> Again } }
      state Again { A ask to B -> Answering } state Answering { B answer to A -> Done } final Done
    }`,
  ],
  [
    "a hub that cannot know that a dialogue is over",
    "blind",
    `message hi protocol P(Hub, G[1..]) {
      initial state Talking { each m in G with Hub { Hub hi to m then { m decides fine } } -> Done }
      final Done
    }`,
  ],
  [
    "dialogues that differ only in their deadline",
    "hidden-choice",
    `message go message hi protocol P(A, Hub, G[1..]) {
      initial state Start { A decides soon then A go to Hub -> Soon; A decides late then A go to Hub -> Late }
      state Soon { each m in G with Hub within 1s { Hub hi to m } -> Done }
      state Late { each m in G with Hub within 9s { Hub hi to m } -> Done }
      final Done
    }`,
  ],
  ...[
    ["a hub that a call in its dialogue can drop", "each m in G with A { call Drop(A, m) } -> Done"],
    ["a hub that one of its parallel calls can drop", "call Drop(A, B) and Keep(A, C) { _ -> Done }"],
    ["a hub that a deeper call can drop", "each m in G with A { call Deep(A, m) } -> Done"],
    ["a hub that a call which never returns can drop", "each m in G with A within 1h { call Never(A, m) } -> Done"],
  ].map(([name, body]) => [
    name,
    "dropped-recipient",
    `message a message b protocol P(A, B, C, G[1..]) { initial state S { ${body} } final Done }
    subprotocol Keep(X, Y) { initial state S { X a to Y -> Done } final Done }
    subprotocol Deep(X, Y) { initial state S { call Drop(X, Y) } final Done }
    subprotocol Never(X, Y) { initial state S { X a to Y -> T } ${dropping} state U { Y b to In -> U } }
    subprotocol Drop(X, Y) { initial state S { X a to Y -> T } ${dropping} state U { Y b to In -> Done } final Done }`,
  ]),
])("%s is %s", (_, code, text) => {
  const errors = compile({ path: "a.psc", text }).findings.filter(({ level }) => level === "error");
  expect(errors.map((finding) => finding.code)).toEqual([code]);
});
