// The checker against a brute-force reference that was written from the definitions.
import { expect, test } from "vitest";
import { judge } from "../reference/judge.js";
import { randomSpecs } from "./specs.js";

function faultsOf(file, bounds) {
  const { codes, exhaustive } = judge(file, bounds);
  return { faults: [...codes].filter((code) => code !== "unreachable-state"), codes, exhaustive };
}

// Which of these a cause is reported as depends on which of its symptoms is met first.
const family = (code) => (["left-waiting", "hidden-choice"].includes(code) ? "view" : code);

test("without calls and groups, every verdict is exact", () => {
  const seen = new Set();
  for (const { text, file, compilation } of randomSpecs("plain", 500)) {
    const { faults, codes } = faultsOf(file, { states: 20_000 });
    const reported = compilation.diagnostics.map(({ code }) => code).filter((code) => code !== "unused");
    expect(compilation.ok, text).toBe(faults.length === 0);
    expect([...codes].map(family), text).toEqual(expect.arrayContaining(reported.map(family)));
    for (const code of ["blind", "nondeterministic", "dead-end", "outsider", "unreachable-state"])
      expect(
        reported.some((one) => one === code),
        `${code}\n${text}`,
      ).toBe(codes.has(code));
    for (const code of reported) seen.add(code);
  }
  expect([...seen]).toEqual(expect.arrayContaining(["blind", "race", "hidden-choice", "left-waiting", "no-exit"]));
});

test.each([
  ["calls", 250],
  ["groups", 50],
  ["calls and groups", 40],
])("with %s, nothing passes that the reference faults at up to three over the least sizes", (mode, count) => {
  let [sound, refused] = [0, 0];
  for (const { text, file, compilation } of randomSpecs(mode, count)) {
    const { faults } = faultsOf(file, { extra: 3, depth: 4, states: 600 });
    if (compilation.ok) expect(faults, text).toEqual([]);
    if (faults.length === 0) sound++;
    if (faults.length === 0 && !compilation.ok) refused++;
  }
  if (process.env.RANDOM_SCALE)
    console.log(`${mode}: refused ${refused} of ${sound} in which the reference finds no fault`);
  expect(sound).toBeGreaterThan(count / 4);
  expect(refused / sound).toBeLessThan(0.08);
});
