// One agent's floor, with the test as its peers, for orders and misdeeds that real agents seldom or never produce.
import { expect, test } from "vitest";
import { Writer } from "../../../src/runtime/bytes.js";
import { Flag, Kind, tagOf, writeHeader } from "../../../src/runtime/core/packages.js";
import { BareAgent, checked, ID, programOf } from "./bare-agent.js";

const spec = checked(`protocol P(A, B, C) {
  message go message say(body: bytes) message on message all message bye
  initial state Start { A go to B -> Open }
  state Open {
    B say to A -> Said
    A all to {B, C} -> Open2
  }
  state Said { A on to C -> Passed }
  state Passed { C bye to B -> Done }
  state Open2 {
    A all to {B, C} -> Open2
    B bye to {A, C} -> Done
  }
  final Done
}`);
const [a, b, c] = ["A", "B", "C"].map((role) => new BareAgent(role.toLowerCase(), programOf(spec, role))) as [
  BareAgent,
  BareAgent,
  BareAgent,
];
const opener = a.open({ A: ["a"], B: ["b"], C: ["c"] }).answer("go");
const asked = b.receive("a", opener.sent[0]!.bytes);

const sentBy = ({ sent }: BareAgent) =>
  sent.map(({ to, bytes }) => `${Object.entries(Kind).find(([, kind]) => kind === (bytes[0]! & 15))![0]} to ${to}`);

function header(kind: number, sequence: number, acknowledgement: number): Uint8Array {
  const writer = writeHeader(new Writer(), kind, tagOf(ID), sequence, acknowledgement);
  writer.uint(0);
  return writer.copy();
}

test.each([
  [900, "proposal"],
  [1025, "request"],
])("a move of %i bytes goes as a %s", (size, kind) => {
  expect(sentBy(asked.answer("say", [{ body: new Uint8Array(size) }]))).toEqual([`${kind} to a`]);
});

test("a third agent's event that overtakes the word of a proposal waits for it", () => {
  const proposer = asked.answer("say", [{ body: new Uint8Array() }]);
  const taker = opener.receive("b", proposer.sent[0]!.bytes).answer("on");
  const third = c.receive("a", taker.sent[0]!.bytes).answer("bye");
  const overtaken = proposer.receive("c", third.sent[0]!.bytes);
  expect(overtaken.traces).toEqual([]);
  const told = overtaken.receive("a", header(Kind.ack, 1, 1));
  expect(told.traces.map(({ type }) => type)).toEqual(["sent", "received"]);
});

test("a request goes before the holder's own next event", () => {
  const ready = opener
    .receive("b", header(Kind.ack, 0, 1))
    .answer("all")
    .answer("all");
  const holder = ready.receive("b", header(Kind.request | Flag.wants, 0, 2)).receive("c", header(Kind.ack, 0, 1));
  expect(sentBy(holder)).toEqual(["grant to b"]);
});

test.each<[string, () => BareAgent]>([
  ["an event out of turn", () => opener.receive("b", header(Kind.event, 1, 0))],
  ["an event out of sequence", () => asked.receive("a", header(Kind.event, 3, 0))],
  ["a grant that was not asked for", () => asked.receive("a", header(Kind.grant, 1, 0))],
  [
    "a message came after that",
    () => {
      const taker = opener.receive("b", asked.answer("say", [{ body: new Uint8Array() }]).sent[0]!.bytes);
      return taker.answer("on").receive("b", header(Kind.event, 2, 1));
    },
  ],
])("it abandons with: %s", (detail, misdeed) => {
  expect(misdeed().kept.error).toContain(detail);
});
