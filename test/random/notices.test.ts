// Random specifications against all that is promised of notices. `npm run random -- --mode notices` tries more.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { scale } from "../scale.js";
import { Survey } from "./notices/survey.js";

/** The least that must have been tried, of each thing that the survey counts. */
const least = {
  "pass with notices; the reference searched all runs of some size": 20,
  "pass with a notice of its own": 3,
  "pass with notices and an endless state": 2,
  "pass with several variants of a protocol": 1,
  "same runs, with notices and timers": 10,
  "labels with notices": 100,
  "removals refused by the reference": 15,
  "mergers refused by the reference": 1,
  "removals refused by the checker": 15,
  "mergers refused by the checker": 2,
  "pass as written, and keep their machines": 2,
  "notices beside an among": 4,
  "stay blind behind an among": 1,
  "keep an error that notices do not mend": 4,
  "reordered and renamed": 20,
  "notices listed": 60,
  "notices counted in those": 60,
};

test(
  "notices keep their promises",
  async () => {
    const survey = new Survey({ states: 60, savings: 3, extras: [1], soakEvery: 8 });
    for (let seed = 0; seed < 35 * scale; seed++)
      expect(await survey.add(seed), `npm run random -- --mode notices --from ${seed} --specs 1`).toEqual([]);
    // Few random specifications need two labels, or have a sender behind a wall.
    for (const name of ["ok--branch-that-a-third-party-acts-on", "blind--among-is-a-wall"])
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
