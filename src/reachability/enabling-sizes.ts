// How large the groups must be for each guard and pick to hold.
import { transitionsOf } from "../joint/graph.js";
import type { Node, Protocol, Transition } from "../joint/model.js";
import { withCallees } from "../joint/properties.js";
import { CensusGraph, partsOf, type Part } from "./census-graph.js";
import type { Sizes } from "./census.js";
import { mayEverBeEnabled } from "./guards.js";
import { reachability } from "./reachability.js";
import { sampleSizes } from "./sample-sizes.js";
import { Seats } from "./seats.js";

const STEPS = 300_000;
const STEPS_PER_PART = 20;

export interface EnablingSizes {
  /** The least sizes, then ever larger ones, each of which lets a run reach a part that none before it does. */
  readonly needed: readonly Sizes[];
  /** The parts that no size tried reaches and nothing rules out, if some samples had to be left untried. */
  readonly unsettled: readonly Part[];
}

export function enablingSizes(protocol: Protocol): EnablingSizes {
  const unmet = possibleParts(protocol);
  const graph = new CensusGraph(STEPS + STEPS_PER_PART * unmet.size);
  const samples = sampleSizes(protocol);
  const needed = samples.sizes.slice(0, 1);
  let { complete } = samples;
  for (const sizes of samples.sizes) {
    const instances = graph.explore(protocol, sizes);
    complete &&= instances !== undefined;
    const before = unmet.size;
    for (const part of partsOf(instances ?? [])) unmet.delete(part);
    if (unmet.size < before && !needed.includes(sizes)) needed.push(sizes);
    if (!instances || unmet.size === 0) break;
  }
  return { needed, unsettled: complete ? [] : [...unmet] };
}

/** All but those that are sure to be reached at no size. */
function possibleParts(protocol: Protocol): Set<Part> {
  const joint = { protocols: withCallees([protocol]) };
  const seats = new Seats(joint, reachability(joint), new Set());
  const isPossible = (transition: Transition): boolean =>
    transition.from.owner !== undefined ||
    mayEverBeEnabled(
      transition,
      seats.at(transition.from).map(({ names }) => names),
    );
  const possible = new Set(transitionsOf(joint.protocols).filter(isPossible));
  const { reached } = reachability(joint, (transition) => possible.has(transition));
  // A callee counts only if a call of it can be reached.
  const called = new Set([protocol]);
  for (const { nodes } of called)
    for (const node of nodes) if (node.kind === "call" && reached.has(node)) called.add(node.callee);
  const isMet = (node: Node): boolean => reached.has(node) && called.has(node.protocol);
  // How a call ends can turn on its guards too, so the states after it count, and not only transitions.
  return new Set([
    ...[...possible].filter(({ from }) => isMet(from)),
    ...[...reached].filter((node) => !node.owner && isMet(node)),
  ]);
}
