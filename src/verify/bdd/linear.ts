// Linear constraints on bits, built straight from their partial sums and with no adders.
import type { Manager } from "./manager.js";
import { FALSE, TRUE, type Bdd } from "./table.js";

/** True where the sum of the weights of the levels that are 1 lies from `least` to `most`. */
export function sumWithin(bdd: Manager, weights: ReadonlyMap<number, number>, least: number, most: number): Bdd {
  let [below, above] = [0, 0];
  // Each with the bounds on what it and those under it can add.
  const terms = [...weights]
    .sort(([a], [b]) => b - a)
    .map(([level, weight]) => {
      below += Math.min(0, weight);
      above += Math.max(0, weight);
      return { level, weight, below, above, known: new Map<number, Bdd>() };
    });
  const build = (index: number, sum: number): Bdd => {
    const term = terms[index];
    const [from, to] = [sum + (term?.below ?? 0), sum + (term?.above ?? 0)];
    if (from > most || to < least) return FALSE;
    if (!term || (from >= least && to <= most)) return TRUE;
    let result = term.known.get(sum);
    if (result === undefined) {
      bdd.tick();
      result = bdd.node(term.level, build(index - 1, sum), build(index - 1, sum + term.weight));
      term.known.set(sum, result);
    }
    return result;
  };
  return build(terms.length - 1, 0);
}
