// Where a hub can be after parallel calls, when it may not know exactly how each of them ended.
import { allLines, finalsOf, firstLines, linesKey, narrow, type Matches } from "../machine/ending.js";
import type { Budget } from "./budget.js";
import { patternsOf } from "./explore.js";
import type { Step } from "./position.js";
import type { Fanout } from "./view.js";

/** By `linesKey`, the hub's steps past the calls, for every way of drawing one of `endings` per branch. */
export function joinsOf(
  { positions }: Fanout,
  endings: readonly ReadonlySet<string>[],
  budget: Budget,
): Map<string, Step[]> {
  const lines = positions.map(({ node }) => patternsOf(node));
  let states: Matches[][] = [lines.map(allLines)];
  for (const [branch, options] of endings.entries()) {
    const next = new Map<string, Matches[]>();
    for (const state of states) {
      for (const option of options) {
        const narrowed = state.map((matches, call) => narrow(matches, lines[call] ?? [], branch, finalsOf(option)));
        const key = JSON.stringify(narrowed);
        if (positions[0]) budget.spend(key.length, positions[0]);
        next.set(key, narrowed);
      }
    }
    states = [...next.values()];
  }
  const joins = new Map<string, Step[]>();
  for (const state of states) {
    const taken = state.map(firstLines);
    const steps = positions.flatMap(({ node, steps: all }, call) =>
      all.filter(
        ({ kind, arrow }) => kind === "join" && taken[call]?.some((line) => node.lines[line]?.arrow === arrow),
      ),
    );
    joins.set(linesKey(taken), steps);
  }
  return joins;
}
