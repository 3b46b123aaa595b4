// What the bounds must allow for every part of a protocol to be tried.
import type { Protocol } from "../../joint/model.js";
import { CensusGraph, partsOf, type Part } from "../../reachability/census-graph.js";
import type { Sizes } from "../../reachability/census.js";
import { enablingSizes } from "../../reachability/enabling-sizes.js";
import { Exhausted } from "../watch.js";
import { furtherSizes } from "./sizes.js";

const CENSUS_STEPS = 1_000_000;

export class Coverage {
  /** Whatever a cast of the sample sizes can reach, one of these can. */
  readonly casts: readonly Sizes[];
  /** The parts for which that could not be settled, and which runs have to show. */
  readonly unsettled: readonly Part[];
  readonly further: ReadonlyMap<string, readonly number[]>;
  private parts: readonly Part[] | undefined;

  constructor(private readonly protocol: Protocol) {
    const hasGroups = protocol.roles.some(({ size }) => size !== undefined);
    const { needed, unsettled } = hasGroups ? enablingSizes(protocol) : { needed: [new Map()], unsettled: [] };
    this.casts = needed;
    this.unsettled = unsettled;
    this.further = furtherSizes(protocol, needed);
  }

  /** All that runs of those casts can enter and take, at any depth of recursion. */
  get reachable(): readonly Part[] {
    if (this.parts) return this.parts;
    const graph = new CensusGraph(CENSUS_STEPS);
    const instances = this.casts.flatMap((sizes) => {
      const explored = graph.explore(this.protocol, sizes);
      if (explored) return explored;
      throw new Exhausted(
        "there are too many ways to count the members to tell what lies beyond the bound on recursion",
        "Lower the numbers in guards and picks, or state the property in a smaller protocol.",
      );
    });
    return (this.parts = [...new Set(partsOf(instances))]);
  }
}
