// Random specifications with regions. `npm run random -- --mode regions` tries more.
import { expect, test } from "vitest";
import { analyse } from "../../src/compiler/analyse.js";
import { Dice } from "../reference/random/dice.js";
import { randomSpec } from "../reference/random-spec.js";
import { scale } from "../scale.js";
import { regionsWithNoticesSpec } from "./notices/specs.js";
import { Survey } from "./notices/survey.js";
import { shrink } from "./shrink.js";
import { randomSpecs } from "./specs.js";
import { faultsOfRuns, faultsOfVerdict, isExact } from "./trial.js";
import { vary } from "./vary.js";

const analysed = (text: string) => analyse({ path: "spec.psc", text });

test("the generator puts regions around, and inside, every other construct", () => {
  const texts = Array.from({ length: 120 }, (_, seed) => randomSpec(seed, { regions: true }));
  const constructs = {
    "a region in a region": /^ {4}interrupt .*\n(?: {4}.*\n)* {6}interrupt /m,
    "a deadline in a region": /^ {4}interrupt .*\n(?: {4}.*\n)* {6}each .* within /m,
    "parallel calls in a region": /^ {4}interrupt .*\n(?: {4}.*\n)* {6}call .*\) and /m,
    "a region that begins a dialogue": /each .*\n *call (Q\d)[^]*subprotocol \1.*\n.*\n *interrupt /,
    "a region that is entered again": /state (S\d+) .*\n *interrupt .* -> \1\n/,
    "an interrupter that is not the keeper": / with K \{\n *interrupt A /,
    "a timer with a chain": /interrupt after .* then /,
    "a pick that fails": /failed\(w\d/,
    "a group that fails": /failed\(G\)/,
    "a late role that is replaced": /interrupt .*new L/,
  };
  const missing = Object.entries(constructs).filter(([, pattern]) => !texts.some((text) => pattern.test(text)));
  expect(missing.map(([name]) => name)).toEqual([]);
});

test("nothing passes that the reference faults, plain verdicts are exact, and what passes runs", async () => {
  const seen = new Set<string>();
  const note = (what: string) => void seen.add(what);
  for (const { seed, text, compilation } of randomSpecs("regions", 19, analyse)) {
    expect(faultsOfVerdict(compilation, note, 60), text).toEqual([]);
    if (!compilation.ok) continue;
    expect(await faultsOfRuns(compilation, seed, note, [0])).toEqual([]);
    if (!isExact(text)) continue;
    const { passing, refused } = vary(text, new Dice(seed), 8);
    for (const other of [passing, ...refused]) expect(faultsOfVerdict(analysed(other), note), other).toEqual([]);
  }
  const kinds = [
    "refused, and the reference finds a fault",
    "simulations with a crash",
    "simulations with an interrupt",
  ];
  expect([...seen]).toEqual(expect.arrayContaining(kinds));
}, 60_000);

test("notices keep their promises among regions", async () => {
  const survey = new Survey({ states: 40, savings: 1, extras: [0], soakEvery: 1000 });
  for (let seed = 5; seed < 5 + 2 * scale; seed++)
    expect(await survey.add(seed, regionsWithNoticesSpec(seed)), `seed ${seed}`).toEqual([]);
  expect(survey.counts["pass with a notice of its own"]).toBeGreaterThan(0);
}, 60_000);

test("a specification shrinks to what shows its fault", async () => {
  const text = `message m
protocol P(K, A, B) {
  initial state S { K m to {A, B} then A m to K -> T }
  state T { interrupt A m to B -> Done
    K m to A -> Done }
  final Done
}`;
  const small = await shrink(text, (cut) => cut.includes("interrupt A m to B"));
  expect(small.replaceAll(/\s+/g, " ").trim()).toBe(
    "protocol P(B) { initial state T { interrupt A m to B -> Done } final Done }",
  );
});
