// What the bounds must allow for every part of a protocol to be tried.
import { transitionsOf } from "../../joint/graph.js";
import type { Node, Protocol, Transition } from "../../joint/model.js";
import { withCallees } from "../../joint/properties.js";
import { CensusGraph } from "../../reachability/census-graph.js";
import type { Sizes } from "../../reachability/census.js";
import { enablingSizes } from "../../reachability/enabling-sizes.js";
import { reachability } from "../../reachability/reachability.js";
import { furtherSizes } from "./sizes.js";

const CENSUS_STEPS = 1_000_000;

export class Coverage {
  /** Every transition that some cast can take can be taken by one of these. */
  readonly casts: readonly Sizes[];
  /** Empty, unless that could not be settled. Then runs have to show each transition, and first the doubtful one. */
  readonly unsettled: readonly Transition[] = [];
  readonly further: ReadonlyMap<string, readonly number[]>;
  private parts: readonly (Node | Transition)[] | undefined;

  constructor(private readonly protocol: Protocol) {
    const hasGroups = protocol.roles.some(({ size }) => size !== undefined);
    const { needed, unsettled } = hasGroups ? enablingSizes(protocol) : { needed: [new Map()], unsettled: undefined };
    this.casts = needed;
    if (unsettled) {
      const protocols = withCallees([protocol]);
      const { reached } = reachability({ protocols });
      this.unsettled = [unsettled, ...transitionsOf(protocols).filter(({ from }) => reached.has(from))];
    }
    this.further = furtherSizes(protocol, needed);
  }

  /** All that runs of those casts can enter and take, at any depth of recursion. */
  get reachable(): readonly (Node | Transition)[] {
    if (this.parts) return this.parts;
    const graph = new CensusGraph(CENSUS_STEPS);
    const instances = this.casts.flatMap((sizes) => graph.explore(this.protocol, sizes) ?? []);
    const parts = instances.flatMap(({ states, taken }) => [...taken, ...[...states.values()].map(({ node }) => node)]);
    return (this.parts = [...new Set(parts)]);
  }
}
