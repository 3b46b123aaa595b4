// What is known of a joint specification, for the rules to read.
import type { KeptNames } from "../joint/liveness.js";
import type { Joint, Protocol } from "../joint/model.js";
import { explore, type Exploration } from "../projection/explore.js";
import type { Projection } from "../projection/projection.js";
import { summarise } from "../projection/summarise.js";
import { reachability, type Reachability } from "../reachability/reachability.js";
import { Seats } from "../reachability/seats.js";

export interface Analysis extends Exploration {
  readonly joint: Joint;
  readonly reachability: Reachability;
  readonly seats: Seats;
  /** Set once the checks are over, unless errors kept it from being built. */
  readonly projection?: Projection;
}

/** The search for notices also wants the positions that a notice would make possible. */
export interface ForNotices {
  readonly kept: KeptNames;
}

/** Guards are heeded in the `guarded` protocols, and taken to be free in the others. */
export function analysisOf(joint: Joint, guarded: ReadonlySet<Protocol>, forNotices?: ForNotices): Analysis {
  const reach = reachability(joint);
  const seats = new Seats(joint, reach, guarded, forNotices?.kept);
  const { modules, recalls } = explore(joint, reach, seats, forNotices !== undefined);
  summarise(modules, reach);
  return { joint, reachability: reach, seats, modules, recalls };
}
