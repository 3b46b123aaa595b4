import { expect, test } from "vitest";
import { inState, parseText, shape } from "./support.js";

function bodyOf(text: string) {
  const { file, diagnostics } = parseText(inState(text));
  expect(diagnostics).toEqual([]);
  return shape(file.protocols[0]!.states[0]!.body);
}

test.each([
  ["interrupt A m to B -> T", "A", undefined],
  ["interrupt A to to B -> T", "A", undefined],
  ["interrupt A decides to B -> T", "A", undefined],
  ["interrupt interrupt decides x then A m to B -> T", "interrupt", undefined],
  ["interrupt after 5s: A picks one b in B -> T", "A", "after"],
  ["interrupt when failed(B - failed): failed failed to B -> failed", "failed", "failed"],
])("%j is an interrupt", (text, sender, trigger) => {
  const { transitions, interrupts } = bodyOf(text);
  expect(transitions).toEqual([]);
  expect(interrupts.map((one) => [one.events[0].sender, one.trigger?.kind])).toEqual([[sender, trigger]]);
});

test.each([
  "interrupt go to B -> interrupt",
  "interrupt to to B -> T",
  "interrupt after to B -> T",
  "interrupt when to B -> T",
  "interrupt decides go -> T",
  "interrupt picks one b in B -> T",
  "after 5s: interrupt interrupt to B -> T",
])("%j is sent by `interrupt`", (text) => {
  expect(bodyOf(text)).toMatchObject({ transitions: [{ events: [{ sender: "interrupt" }] }], interrupts: [] });
});

test.each([
  "call Q(A) { interrupt -> T }",
  "each b in B with A { call Q(A, b) { interrupt into G } } -> T",
  "each interrupt in B with A { interrupt m to A } -> T",
])("%j has a name `interrupt`", (text) => expect(bodyOf(text).kind).not.toBe("choice"));

test.each([
  ["when failed(B): A m to B -> T", "when failed(B)", /Only an interrupt/],
  ["after 5s: interrupt A m to B -> T", "interrupt", /before the trigger/],
  ["interrupt when count(B) > 1: A m to B -> T", "when count(B) > 1", /cannot have a guard/],
  ["interrupt otherwise: A m to B -> T", "otherwise", /cannot have a guard/],
  ["interrupt after 5s and when failed(B): A m to B -> T", "when failed(B)", /one interrupt for each/],
  ["interrupt when failed(A, B): A m to B -> T", ",", /failed\(\{A, B\}\)/],
  ["interrupt when failed(A) or failed(B): A m to B -> T", "or", /failed\(\{A, B\}\)/],
  ["interrupt when count(B) > 1 and failed(B): A m to B -> T", "failed", /stands alone/],
  ["interrupt when failed B: A m to B -> T", "B", /agents that may fail/],
  ["interrupt failed(B): A m to B -> T", "failed", /`when` must stand before/],
  ["interrupt A m to B -> T; call Q(A)", "call", /Move the `call` into a child/],
  ["each b in B with A { A m to b } -> T; interrupt A m to B -> T", "each", /Move the `each` into a child/],
  ["call Q(A) { interrupt A m to B -> T }", "interrupt", /braces of a call/],
  ["each b in B with A { interrupt A m to b } -> T", "interrupt", /one dialogue alone/],
  ["each b in B with A { when failed(b): A decides x } -> T", "when failed(b)", /`within 30s`/],
  ["state R with A among {A, B} { }", "among", /before `with`/],
  ["interrupt after 20s -> T", "->", /needs an event.*decides late/],
  ["interrupt when failed(B): -> T", "->", /needs an event.*decides lost/],
  ["after 20s: -> T", "->", /needs an event.*decides late/],
  ["otherwise -> T", "->", /needs an event/],
  ["state R with {A, B} { }", "{", /one agent/],
])("%j is one error", (body, place, wording) => {
  const text = inState(body);
  const found = parseText(text).diagnostics;
  expect(found.map(({ span }) => text.slice(span.start, span.end))).toEqual([place]);
  expect(`${found[0]!.message} ${found[0]!.help}`).toMatch(wording);
});
