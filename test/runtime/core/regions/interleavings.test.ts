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

test("an interrupter may keep the region that its interrupt enters", () => {
  const text = `protocol P(A, B) {
    message go message stop message end message late message over
    initial state Start { A go to B -> First }
    state First with A { interrupt B stop to A -> Second  A end to B -> Done }
    state Second { interrupt B late to A -> Done  B over to A -> Done }
    final Done
  }`;
  const { ends } = explore({ text, cast: { A: ["a"], B: ["b"] } });
  expect(ends.map(({ run }) => run).toSorted()).toEqual(["a:go a:end", "a:go b!stop b!late", "a:go b!stop b:over"]);
});

test("a keeper takes the floor from the keeper before it, which has no role in its call, before it interrupts", () => {
  const text = `protocol P(K, A, B) {
    message go message late message ready message bye
    initial state Start { K go to B -> First }
    state First { interrupt B late to K -> Done  B ready to K -> Calling }
    state Calling { call Ask(K, A) { _ -> Over } }
    state Over { K bye to B -> Done }
    final Done
  }
  subprotocol Ask(X, Y) {
    message stop message ask
    initial state Asking { interrupt X stop to Y -> Asked  X ask to Y -> Asked }
    final Asked
  }`;
  const { ends } = explore({ text, cast: { K: ["k"], A: ["a"], B: ["b"] } });
  expect(ends.map(({ run }) => run).toSorted()).toEqual([
    "k:go b!late",
    "k:go b:ready k!stop k:bye",
    "k:go b:ready k:ask k:bye",
  ]);
});

test("an interrupt does not overtake the marks of the region before", () => {
  const text = `protocol P(K, A, B) {
    message go message undo message next message stop message note
    initial state Start { K go to B -> First }
    state First { interrupt K undo to B -> Done  K next to A -> Second }
    state Second { interrupt K stop to A then A note to B -> Done }
    final Done
  }`;
  const script = ["k chooses go", "b hears k", "k hears b", "k chooses next", "k chooses stop"];
  const { ends } = explore({ text, cast: { K: ["k"], A: ["a"], B: ["b"] }, script });
  expect(ends.map(({ run }) => run)).toEqual(["k:go k:next k!stop a:note"]);
});
