// Help for mistakes whose usual repair would mislead where there is, or should be, a region.
import { expect, test } from "vitest";
import { compile } from "../../src/compiler/compile.js";

function helpFor(code: string, states: string) {
  const text = `message m; message n; message cancel
    protocol P(C, K, A, G[1..], late W) { initial state S { C m to K -> R } ${states} final End }
    subprotocol Q(X, Y) { initial state T { X m to Y then Y n to X -> F } final F }`;
  return compile({ path: "a.psc", text }).diagnostics.find((one) => one.code === code)?.help;
}

const call = "call Q(K, A) { F -> J }";
const note = /does not apply inside .* `interrupt`/;

test.each([
  ["C cancel to K", call, true],
  ["C cancel to K", "each g in G with K { K m to g } -> J", true],
  ["C cancel to K", "K m to A -> J", false],
  ["when count(G) > 1: C cancel to K", call, false],
])("a blind `%s` above `%s` is told of `interrupt`: %s", (line, below, isTold) => {
  const states = `state R { ${line} -> End\n initial state I { ${below} } state J { K n to {C, A} -> End } }`;
  const help = helpFor("blind", states);
  expect(help).toBeDefined();
  expect(note.test(help!)).toBe(isTold);
});

test("so is a blind timer", () => {
  const states = `state R { K decides go -> O }
    state O { after 1s: C cancel to K -> End\n initial state J { K n to {C, A} -> I } state I { ${call} } }`;
  expect(helpFor("blind", states)).toMatch(note);
});

test.each([
  ["Undo", true],
  ["End", false],
])("a name that a shorter path leaves unbound, with an interrupt to %s", (target, isTold) => {
  const help = helpFor(
    "unknown-name",
    `state R { K decides no -> Undo; K decides yes -> Work }
     state Work { interrupt K decides stop -> ${target}\n K m to new W then W n to K -> End }
     state Undo { K cancel to W -> End }`,
  );
  expect(help).toContain("Name it first");
  expect(help!.includes("stands for nobody once an interrupt of `Work` begins")).toBe(isTold);
});
