// Properties of protocols with streamed messages: by example, and against the reference at each window.
import { expect, test } from "vitest";
import { compile } from "../../src/compiler/compile.js";
import { scale } from "../scale.js";
import { comparedWithFlights, withProperties } from "./against-flights.js";
import { lagFormulas, randomStream } from "./random-streams.js";

const verdictsOf = (text: string, bounds = {}) => compile({ path: "p.psc", text }, { bounds }).properties.verdicts;

const tokens = (count: number) => "A token to {B, C} then ".repeat(count);
const once = (events: string) => `initial state S { ${events} -> Done }`;
const ring = (name: string, size: number) =>
  `state ${name} { ${tokens(size - 1)}A token to {B, C} -> ${name}; A end to {B, C} -> Done }`;

const stages = Array.from({ length: 8 }, (_, at) => at);

const charts = {
  pair: once("A first to {B, C} then A end to {B, C}"),
  long: once(`A first to {B, C} then ${tokens(12)}A end to {B, C}`),
  loop: `initial state S { A first to {B, C} -> T } state T { A token to {B, C} -> T; A end to {B, C} -> Done }`,
  cancel: `initial state S { A first to {B, C} -> T } state T { A token to {B, C} -> T; B end to {A, C} -> Done }`,
  fewer: once("A first to {B, C} then A token to B then A end to {B, C}"),
  several: once("A first to {B, C} then A token to B and end to C"),
  private: once("A first to {B, C} then A decides pause then A end to {B, C}"),
  plain: once("A first to {B, C} then A plain to {B, C} then A end to {B, C}"),
  passing: once("A first to B then A token to B then B end to C"),
  called: `initial state S { A first to {B, C} -> T } state T { call Tell(A, B, C) }`,
  split: `initial state S { A first to B -> T } state T { each m in {B} with A { A end to m } -> U }
    state U { A plain to C -> Done }`,
  hub: `initial state S { each m in {B} with A within 1s { call Feed(A, m) {} } -> T } state T { A plain to C -> Done }`,
  member: `initial state S { each m in {B} with A within 1s { call Ask(A, m) {} } -> T } state T { A plain to C -> Done }`,
  // `skip` can be a short way round the loop, but not for a property that rules it out.
  shortcut: `initial state S { A first to {B, C} -> L0 }
    state Any { ${stages.map((at) => `A skip${at} to {B, C} -> L${at}`).join("; ")} }
    ${stages.map((at) => `state L${at} { A token to {B, C} -> L${at + 1}; A skip to {B, C} -> Any }`).join(" ")}
    state L${stages.length} { A end to {B, C} -> Done; A skip to {B, C} -> Any }`,
  // Only after twelve tokens can `B` not tell which ring it was.
  rings: `initial state S { A decides l then A first to {B, C} -> L; A decides r then A first to {B, C} -> R }
    ${ring("L", 3)} ${ring("R", 4)}`,
};

const specOf = (chart: keyof typeof charts, formula: string) =>
  withProperties(
    `stream message first; stream message token; message plain; message end
    ${["", ...stages].map((at) => `stream message skip${at}`).join("; ")}
    protocol P(A, B, C) { ${charts[chart]} final Done }
    subprotocol Tell(X, Y, Z) { ${once("X end to {Y, Z}")} final Done }
    subprotocol Feed(X, Y) { ${once("X first to Y then X end to Y")} final Done }
    subprotocol Ask(X, Y) { ${once("X plain to Y then Y first to X then Y end to X")} final Done }`,
    [formula],
  );

// The number is the least window at which it is false.
test.each<[keyof typeof charts, number | true, string]>([
  ["pair", 2, "always (Done implies C got first)"],
  ["pair", 2, "always (B got end implies B knows C got first)"],
  ["pair", true, "always (B got end implies B got first)"],
  ["pair", true, "eventually A knows (B got end and C got end)"],
  ["pair", 1, "always not B knows C got first"],
  ["pair", 1, "possibly (Done and not C got first)"],
  ["pair", true, "possibly (B got end and A knows B got first and not A knows B got end)"],
  ["long", 14, "always (Done implies C got first)"],
  ["loop", 3, "always (Done and sent token implies C got first)"],
  ["loop", 3, "always (B got end and B got token implies B knows C got first)"],
  ["loop", true, "always (sent token implies eventually C got token)"],
  ["shortcut", 10, "always (Done and not once Any implies C got first)"],
  ["rings", 14, "always (B got end and sent token and once L implies B knows (once L or C got first))"],
  ["cancel", true, "always (Done implies B knows (C got first and (sent token implies C got token)))"],
  ["fewer", true, "always (sent token implies C got first)"],
  ["several", true, "always (sent token implies C got first)"],
  ["private", true, "always (Done implies C got first)"],
  ["plain", true, "always (Done implies C got plain)"],
  ["plain", 2, "always (sent plain implies C got first)"],
  ["passing", 2, "always (B got token implies A knows B got first)"],
  ["passing", 2, "always (Done implies A knows B got first)"],
  ["called", 2, "always (sent end implies C got first)"],
  ["split", true, "always (sent end implies B got first)"],
  ["hub", 2, "always (sent end implies B got first)"],
  ["member", true, "always (sent end implies B knows A got first)"],
])("%s, %s: %s", (chart, expected, formula) => {
  const { result, runs } = verdictsOf(specOf(chart, formula))[0]!;
  expect(result === "true" || runs[0]?.steps[0]!.text).toBe(
    expected === true || `the conversation starts, with a window of ${expected}`,
  );
});

test("a verdict names its windows only if a wider one would give more runs", () => {
  const noteOf = (chart, formula) => verdictsOf(specOf(chart, formula))[0]!.note;
  expect(noteOf("loop", "always (B got token implies B got first)")).toBe("checked with windows of 1 to 3");
  expect(noteOf("pair", "always (B got end implies B got first)")).toBeUndefined();
  expect(noteOf("loop", "always possibly Done")).toBeUndefined();
});

test("the cost of windows does not keep the groups from a size at which lock-step refutes a property", () => {
  const text = `stream message token; message ask; message x; message y; message z
    protocol P(H, G[1..]) {
      initial state S { ${"H token to G then ".repeat(12)}H token to G -> T }
      state T { each m in G with H { H ask to m then { m x to H; m y to H; m z to H } } -> Done }
      final Done
    }`;
  const formula = "always not (sent x and sent y and sent z and G got token)";
  expect(verdictsOf(withProperties(text, [formula]), { states: 900 })[0]!.result).toBe("false");
});

test("a window that cannot be afforded is a limit, and no pass", () => {
  const text = specOf("long", "always (Done implies C got first)");
  const { properties, ok } = compile({ path: "p.psc", text }, { bounds: { states: 300 } });
  expect([ok, properties.verdicts[0]!.result]).toEqual([false, "unknown"]);
  expect(properties.diagnostics[0]!.message).toMatch(/once \d+ streamed events are in flight/);
});

test(
  "random properties have the value that the reference gives them, at wider windows too",
  () => {
    const seen = { true: 0, false: 0, falseWhenStreamed: 0 };
    for (let seed = 0; seed < 12 * scale; seed++) {
      const shape = { group: seed % 6 === 5, splits: seed % 3 === 2 };
      const bare = randomStream(seed, shape);
      const formulas = lagFormulas(seed, bare, 6, !shape.splits);
      const casts = (shape.group ? [["C"], ["C", "D"]] : [["C"]]).map((C) => ({ A: ["A"], B: ["B"], C }));
      for (const { value, window } of comparedWithFlights(bare, formulas, casts))
        seen[value ? "true" : window > 1 ? "falseWhenStreamed" : "false"]++;
    }
    expect(Math.min(...Object.values(seen))).toBeGreaterThan(5);
  },
  60_000 * scale,
);
