// How large the groups must be for each guard and pick to hold.
import { transitionsOf } from "../joint/graph.js";
import type { Protocol, Transition } from "../joint/model.js";
import { withCallees } from "../joint/properties.js";
import { CensusGraph } from "./census-graph.js";
import type { Sizes } from "./census.js";
import { reachability } from "./reachability.js";
import { sampleSizes } from "./sample-sizes.js";

const STEPS = 300_000;
const STEPS_PER_TRANSITION = 20;

export interface EnablingSizes {
  /** The least sizes, then ever larger ones, each of which lets a run take a transition that none before it does. */
  readonly needed: readonly Sizes[];
  /** A transition that no size tried enables, if some sizes had to be left untried. */
  readonly unsettled: Transition | undefined;
}

export function enablingSizes(protocol: Protocol): EnablingSizes {
  const protocols = withCallees([protocol]);
  const { reached } = reachability({ protocols });
  // A callee counts only if a call of it can be reached.
  const called = new Set([protocol]);
  for (const { nodes } of called)
    for (const node of nodes) if (node.kind === "call" && reached.has(node)) called.add(node.callee);
  const untaken = new Set(transitionsOf([...called]).filter(({ from }) => reached.has(from)));

  const graph = new CensusGraph(STEPS + STEPS_PER_TRANSITION * untaken.size);
  const samples = sampleSizes(protocol);
  const needed = samples.sizes.slice(0, 1);
  let { complete } = samples;
  for (const sizes of samples.sizes) {
    const instances = graph.explore(protocol, sizes);
    complete &&= instances !== undefined;
    const before = untaken.size;
    for (const { taken } of instances ?? []) for (const transition of taken) untaken.delete(transition);
    if (untaken.size < before && !needed.includes(sizes)) needed.push(sizes);
    if (!instances || untaken.size === 0) break;
  }
  const left = complete ? [] : [...untaken];
  return { needed, unsettled: left.find(({ trigger }) => trigger && trigger.kind !== "after") ?? left[0] };
}
