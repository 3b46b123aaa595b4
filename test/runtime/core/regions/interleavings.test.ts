// The cases that are quick to explore. `npm run interleavings` does them all.
import { expect, test } from "vitest";
import { cases } from "./cases.js";
import { explore } from "./judge.js";
import { randomCase } from "./random.js";

const caseOf = (name: string) => cases.find(([other]) => other === name)![1];

test("whoever dies and whenever, a retry is a run of the chart, and a worker's death is never the end", () => {
  const { ends } = explore(caseOf("retry-with-another-worker"));
  const workers = ends.filter(({ fault }) => fault === "crash v");
  expect(new Set(workers.map(({ outcomes }) => `${outcomes.c} ${outcomes.o}`))).toEqual(new Set(["Answered Answered"]));
  expect(workers.map(({ run }) => run)).toContain(
    "c:submit o:job v:started o!retry o:job w:started w:halfway w:result o:answer",
  );
});

test("a hotel is released if and only if it has granted before the cancel of the second stage", () => {
  const { ends } = explore({ ...caseOf("release-only-if-reserved"), faults: [] });
  expect(ends.map(({ run }) => run.replace("g:book ", "")).toSorted()).toEqual([
    "d:request g!cancel",
    "d:request h:grant d:reserved d:request b:grant d:confirm",
    "d:request h:grant d:reserved d:request g!cancel d:release",
    "d:request h:grant d:reserved g!cancel d:release",
    "g!cancel",
  ]);
});

test("random interleavings of random specifications, with a crash, an abort or a cut link", () => {
  const ends = [0, 20, 40].map(randomCase).flatMap(({ seed, ...setting }) => explore(setting, { count: 8, seed }).ends);
  expect(ends.filter(({ run, fault }) => fault && run.includes("!")).length).toBeGreaterThan(2);
});
