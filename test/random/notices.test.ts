// Random specifications against all that is promised of notices. `npm run random -- --mode notices` tries more.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { scale } from "../scale.js";
import { Survey } from "./notices/survey.js";

/** The least that must have been tried, of each thing that the survey counts. */
const least = {
  "pass with notices; the reference searched all runs of some size": 12,
  "pass with a notice of its own": 2,
  "pass with notices and an endless state": 2,
  "pass with several variants of a protocol": 1,
  "same runs, with notices and timers": 8,
  "labels with notices": 70,
  "removals refused by the reference": 10,
  "mergers refused by the reference": 1,
  "removals refused by the checker": 10,
  "mergers refused by the checker": 2,
  "pass as written, and keep their machines": 1,
  "notices beside an among": 2,
  "stay blind behind an among": 1,
  "keep an error that notices do not mend": 2,
  "reordered and renamed": 12,
  "notices listed": 50,
  "notices counted in those": 50,
};

test(
  "notices keep their promises",
  async () => {
    const survey = new Survey({ states: 40, savings: 2, extras: [1], soakEvery: 10 });
    // 29 is the first seed with variants.
    for (const seed of new Set([...Array(21 * scale).keys(), 29]))
      expect(await survey.add(seed), `npm run random -- --mode notices --from ${seed} --specs 1`).toEqual([]);
    // Few random specifications need two labels or a notice of its own, or have a sender outside an among.
    for (const name of [
      "ok--branch-that-a-third-party-acts-on",
      "ok--before-and-after-an-each",
      "blind--among-is-a-wall",
    ])
      expect(await survey.add(1, readFileSync(`test/conformance/notices/${name}.psc`, "utf8")), name).toEqual([]);

    const report = survey.report().join("\n");
    for (const [what, count] of Object.entries(least))
      expect(survey.counts[what], `${what}\n${report}`).toBeGreaterThanOrEqual(count);
    expect(survey.totals.unstarted, report).toBeGreaterThan(0);
    expect(Object.keys(survey.shares), report).toHaveLength(4);
    for (const { mendable, passed } of Object.values(survey.shares))
      expect(passed / mendable, report).toBeGreaterThan(0.6);
  },
  120_000 * scale,
);
