import { expect, test } from "vitest";
import { analyse } from "../../src/compiler/analyse.js";
import { findings, protocol, stepsOf, textOf } from "../joint/support.js";

const library = `
  subprotocol Ask(X, Y) { initial state Asking { X a to Y -> Yes; X b to Y -> No } final Yes, No }
  subprotocol Spin(X, Y) { initial state Spinning { X a to Y -> Spinning } }
  subprotocol Feed(X, Y) { initial state Opening { X b to Y -> Feeding } endless state Feeding { X a to Y -> Feeding } }
  subprotocol Maybe(X, Y) { initial state Trying { X a to Y -> No; X b to Y -> On } endless state On { call Spin(X, Y) } final No }
  subprotocol Never(X, Y) { initial endless state Going { X a to Y -> Going } final Unreached }`;
/** From `S` the run ends, or goes to `T`. */
const spec = (states: string) =>
  protocol(`initial state S { A a to {B, C} -> Done; A b to {B, C} -> T } ${states} final Done`) + library;
const places = (text: string, code: string) => findings(text, code).map(({ span }) => textOf(span));
const trap = "subprotocol Trap(X, Y) { initial state Trapped { X a to Y -> Trapped } final Out }";

test.each([
  ["endless state T { A a to B -> T }", []],
  ["state T { A a to B -> U } endless state U { B a to A -> T }", []],
  ["endless state T { initial state U { A a to B then B a to A -> V } state V { A a to B -> V } }", []],
  ["endless state T { A a to B -> U } state U { A a to B -> U }", ["U"]],
  ["state T { A a to B -> U; A b to B -> V } endless state U { A a to B -> U } state V { A a to B -> V }", ["V"]],
  ["state T { A a to B -> T } endless state Unreached { A a to B -> T }", ["T"]],
  ["endless state T { call Spin(A, B) }", []],
  ["endless state T { each m in G with A { call Spin(A, m) } -> Done }", []],
  ["endless state T { call Spin(A, B) and Ask(A, C) { _ -> Done } }", []],
  ["state T { call Feed(A, B) }", []],
  ["state T { call Never(A, B) { _ -> Done } }", []],
  ["state T { call Maybe(A, B) { No -> T } }", []],
  ["state T { each m in G with A { call Feed(A, m) } -> Done }", []],
  ["state T { each m in G with A within 1s { call Feed(A, m) } -> T }", []],
  ["state T { each m in K with A { call Spin(A, m) } -> U } endless state U { A a to B -> U }", ["Spin(A, m)"]],
  ["state T { call Feed(A, B) and Spin(A, C) { _ -> Done } }", []],
  ["state T { call Ask(A, B) and Spin(A, C) { _ -> Done } }", ["Spin(A, C)"]],
])("no-exit in %j", (states, expected) => expect(places(spec(states), "no-exit")).toEqual(expected));

test.each([
  "endless state T { call Trap(A, B) { _ -> Done } }",
  "state T { call Feed(A, B) and Trap(A, C) { _ -> Done } }",
])("a callee that has finals answers for its own trap in %j", (states) =>
  expect(places(spec(states) + trap, "no-exit")).toEqual(["Trapped"]),
);

test.each([
  ["state T { A a to B -> T }", "write `endless state T`"],
  ["state T { call Spin(A, B) }", "mark one of its states as `endless`"],
])("the help for %j", (states, help) => expect(findings(spec(states), "no-exit")[0]!.help).toContain(help));

test.each([
  ["endless state T { A a to B -> S }", ["T"]],
  ["endless state T { A c to B -> Done; initial state U { A a to B -> V } state V { A a to B -> U } }", ["T"]],
  ["endless state T { initial state U { A a to B -> U } state Unreached { A a to B -> Done } }", []],
  ["endless state T { call Maybe(A, B) { No -> Done } }", ["T"]],
  ["endless state T { call Never(A, B) { _ -> Done } }", []],
  ["endless state T { call Ask(A, B) { _ -> T } }", []],
  ["endless state T { each m in G with A within 1s { call Spin(A, m) } -> Done }", ["T"]],
  ["state T { A a to B -> Done } endless state Unreached { A a to B -> Done }", []],
])("invalid in %j", (states, expected) => expect(places(spec(states), "invalid")).toEqual(expected));

test("the run goes through the endless state to the final", () => {
  const text = spec(
    "endless state T { A a to B -> T; A c to B -> U } state U { call Ask(A, B) { Yes -> T; No -> Done } }",
  );
  expect(stepsOf(findings(text, "invalid")[0]!)).toEqual(["A b to {B, C}", "A c to B", "call Ask(A, B)"]);
});

const guarded = (otherwise: string) => `when count(G) > 1: A a to B -> U; otherwise: A b to B -> ${otherwise}`;
const feed = "endless state U { A a to B -> U }";
test.each([
  [`state T { ${guarded("U")} } ${feed}`, []],
  [`endless state T { ${guarded("T")} } ${feed}`, []],
  [`state T { ${guarded("V")} } state V { call Maybe(A, B) { No -> T } } ${feed}`, []],
  [`state T { ${guarded("T")} } ${feed}`, ["T"]],
])("forced-loop in %j", (states, expected) => {
  const text = `protocol P(A, B, G[1..]) {
    initial state S { A a to B -> Done; A b to B -> T } ${states} final Done
  } message a; message b ${library}`;
  const { diagnostics, ok } = analyse({ path: "a.psc", text });
  expect(ok).toBe(true);
  expect(diagnostics.filter(({ code }) => code === "forced-loop").map(({ span }) => textOf(span))).toEqual(expected);
});
