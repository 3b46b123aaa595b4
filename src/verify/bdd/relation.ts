// A transition relation as a conjunction of clusters, whose levels are quantified as early as they can be.
import type { Levels, Manager, Renaming } from "./manager.js";
import { TRUE, type Bdd } from "./table.js";

/** Parts are conjoined ahead of time while the result has no more nodes than this, or than they had. */
const CLUSTER_NODES = 100_000;

export interface RelationLevels {
  readonly count: number;
  /** The level of each bit that can change, before a step and after it. */
  readonly changing: readonly (readonly [number, number])[];
  /** Those that belong to the step alone. */
  readonly actions: readonly number[];
}

interface Cluster {
  readonly bdd: Bdd;
  readonly size: number;
  readonly support: ReadonlySet<number>;
}

type Schedule = readonly { readonly cluster: Bdd; readonly levels: Levels }[];

export class Relation {
  private readonly forward: Schedule;
  private readonly backward: Schedule;
  private readonly toNext: Renaming;
  private readonly toCurrent: Renaming;

  /** Neighbours among `parts` should share levels. */
  constructor(
    private readonly bdd: Manager,
    parts: readonly Bdd[],
    { count, changing, actions }: RelationLevels,
    clusterNodes = CLUSTER_NODES,
  ) {
    const clusters = cluster(bdd, parts.length > 0 ? parts : [TRUE], actions, clusterNodes);
    this.forward = schedule(bdd, clusters, [...actions, ...changing.map(([current]) => current)]);
    this.backward = schedule(bdd, clusters, [...actions, ...changing.map(([, next]) => next)]);
    this.toNext = bdd.renaming(count, changing);
    this.toCurrent = bdd.renaming(
      count,
      changing.map(([current, next]) => [next, current]),
    );
  }

  successors(states: Bdd): Bdd {
    return this.bdd.rename(this.product(states, this.forward), this.toCurrent);
  }

  /** Those among `within`. */
  predecessors(states: Bdd, within: Bdd): Bdd {
    const { bdd, backward } = this;
    const next = bdd.rename(states, this.toNext);
    // Between clusters, the states that cannot occur would swell the product.
    if (backward.length > 1) return this.product(bdd.and(next, within), backward);
    return bdd.and(this.product(next, backward), within);
  }

  private product(states: Bdd, steps: Schedule): Bdd {
    return steps.reduce((result, { cluster: part, levels }) => this.bdd.andExists(result, part, levels), states);
  }
}

/** Conjoins neighbours, round after round, which keeps the operands of like size. */
function cluster(bdd: Manager, parts: readonly Bdd[], actions: readonly number[], limit: number): Cluster[] {
  const measured = (f: Bdd): Cluster => ({ bdd: f, ...bdd.measure(f) });
  const refused = new Map<Cluster, Cluster>();
  let clusters = parts.map(measured);
  for (let before = Infinity; clusters.length < before;) {
    before = clusters.length;
    const merged: Cluster[] = [];
    let open: Cluster | undefined;
    for (const next of clusters) {
      const allowed = Math.max(limit, (open?.size ?? 0) + next.size);
      const both = open && refused.get(open) !== next ? bdd.andWithin(open.bdd, next.bdd, allowed) : undefined;
      if (both !== undefined) merged.push(measured(both));
      else if (open) {
        merged.push(open);
        refused.set(open, next);
      }
      open = both === undefined ? next : undefined;
    }
    if (open) merged.push(open);
    const users = (level: number): number => merged.filter(({ support }) => support.has(level)).length;
    const local = new Set(actions.filter((level) => users(level) === 1));
    clusters = merged.map((one) => {
      const own = [...one.support].filter((level) => local.has(level));
      return own.length > 0 ? measured(bdd.exists(one.bdd, bdd.levels(own))) : one;
    });
    bdd.tidy(...clusters.map((one) => one.bdd));
  }
  for (const one of clusters) bdd.keep(one.bdd);
  return clusters;
}

function schedule(bdd: Manager, clusters: readonly Cluster[], quantified: readonly number[]): Schedule {
  const last = quantified.map((level) =>
    Math.max(
      0,
      clusters.findLastIndex(({ support }) => support.has(level)),
    ),
  );
  return clusters.map((one, index) => ({
    cluster: one.bdd,
    levels: bdd.levels(quantified.filter((_, at) => last[at] === index)),
  }));
}
