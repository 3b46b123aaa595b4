import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { compile, simulate } from "../../src/index.js";
import { inState, parseText } from "./support.js";

function expectOneError(text, place, wording) {
  const found = parseText(text).diagnostics;
  expect(found.map(({ span }) => text.slice(span.start, span.end))).toEqual([place]);
  expect(`${found[0]!.message} ${found[0]!.help}`).toMatch(wording);
}

test.each([
  ["transition-beside-a-call", "call", /ordinary transition cannot interrupt a call/],
  ["two-triggers-on-one-transition", "after 5s", /has only one trigger/],
])("%s", (name, place, wording) => {
  expectOneError(readFileSync(`test/faults/cases/${name}.psc`, "utf8"), place, wording);
});

const composites = { call: "call Q(A, B) { Done -> T }", each: "each b in B with A { A m to b } -> T" };
test.each(Object.entries(composites))("a transition before or after a %s", (keyword, composite) => {
  for (const transition of ["after 1m: A m to B -> T", "A m to B -> T"])
    for (const body of [`${composite}\n    ${transition}`, `${transition}; ${composite}`])
      expectOneError(inState(body), keyword, /cannot interrupt(?!.*state of its own).*`interrupt` of a state around/);
});

const triggers = ["after 5s", "when count(B) > 1", "otherwise"];
test.each(triggers.flatMap((first) => triggers.map((second) => [first, second])))("%s with %s", (first, second) => {
  for (const between of [": ", ":\n      ", " ", " and ", ", "]) {
    const line = `${first}${between}${second}: A m to b`;
    for (const body of [
      `${line} -> T`,
      `each b in B with A { ${line} } -> T`,
      `each b in B with A { b m to A then { ${line} } } -> T`,
    ])
      expectOneError(inState(body), second, /has only one trigger/);
  }
});

test.each([
  ["call Q(A) { Done -> T\n      after 1m: A m to B -> T }", "after", /cannot interrupt a call/],
  ["call Q(A) { A m to B -> T; Done -> T }", "A", /cannot interrupt a call/],
  ["call Q(A); call R(A)", "call", /continue from one to the next/],
  ["after 1m: call Q(A) { Done -> T }", "call", /not an event/],
  ["A m to B then each b in B with A { A m to b } -> T", "each", /not an event/],
  ["A m to B then after 5s: A m to B -> T", "after", /before its first event/],
  ["each b in B with A { when count(B) > 1: A m to b } -> T", "when count(B) > 1", /must be `after`/],
  ["after 5s: after m to B -> T", "after", /the name of a sender/],
])("%j", (body, place, wording) => expectOneError(inState(body), place, wording));

test.each([
  ["1 | 2", /range/],
  ['"a" | 2', /range/],
])("the union %j", (union, help) => {
  for (const text of [
    `type T = ${union}\nmessage m`,
    `message m(a: ${union}, b: int)\nmessage n`,
    `protocol P(A) {\n  type T = { a: ${union} }\n  final Done\n}`,
  ]) {
    expectOneError(text, "|", /can join only strings in quotes/);
    expectOneError(text, "|", help);
  }
});

test("an import's path with an escape in it is mended", () => {
  const { diagnostics } = parseText(String.raw`import { m } from "..\types\new.psc"`);
  expect(diagnostics).toMatchObject([{ fix: { text: '"../types/new.psc"' } }]);
});

test.each([
  [
    "a timer in the protocol that is called",
    `protocol Job(A, B) { initial state S { call Work(A, B) { Late -> Late } } final Late }
     subprotocol Work(A, B) { initial state S { after 1m: A m to B -> Late } final Late }`,
  ],
  [
    "a guard, then a timer",
    `protocol Remind(A, B[2..]) {
       initial state S { when count(B) > 1: A decides next -> Next; otherwise: A decides stop -> Done }
       state Next { after 5s: A m to B -> Late }
       final Done, Late }`,
  ],
])("what is advised passes, and fires: %s", async (_, text) => {
  const compilation = compile({ path: "a.psc", text: `message m\n${text}` });
  expect(compilation.findings.filter(({ level }) => level === "error")).toEqual([]);
  expect((await simulate(compilation, { seed: 1 })).final).toBe("Late");
});

test.each([
  ["type A = string?", "`?` cannot follow a type."],
  ["message m(a: int?)", "`?` cannot follow a type."],
  ["type A = Record<string, string>", "A type takes no arguments."],
  [inState("A m to {B, new C} -> S"), "`new` cannot stand in a set."],
  [inState("each p in new C with A { A m to p } -> S"), "`new` cannot stand in a set."],
])("%s says what to write", (text, message) => {
  expect(parseText(text).diagnostics.map((one) => one.message)).toEqual([message]);
});
