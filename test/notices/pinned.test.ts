// Notices shape fingerprints and handlers' names, so the method is frozen. If this fails, mend the compiler.
import { expect, test } from "vitest";
import { pinnedCases, resultOf } from "./pinned.js";

const cases = pinnedCases();

test("every specification of the corpus gets the notices that it got when it was pinned", () => {
  for (const { name, text, result } of cases) expect(resultOf(text)?.trimEnd(), name).toBe(result);
});

test("the corpus has notices for each reason", () => {
  const all = cases.map(({ result }) => result).join();
  for (const reason of ["blind", "race", "hidden-choice", "left-waiting", "ambiguous-call"])
    expect(all.split(` ${reason}`).length, reason).toBeGreaterThan(5);
});
