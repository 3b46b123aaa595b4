// What is known of a joint specification, for the rules to read.
import type { Joint } from "../joint/model.js";
import type { Exploration } from "../projection/explore.js";
import type { Projection } from "../projection/projection.js";
import type { Reachability } from "../reachability/reachability.js";
import type { Seats } from "../reachability/seats.js";

export interface Analysis extends Exploration {
  readonly joint: Joint;
  readonly reachability: Reachability;
  readonly seats: Seats;
  /** Set once the checks are over, unless errors kept it from being built. */
  readonly projection?: Projection;
}
