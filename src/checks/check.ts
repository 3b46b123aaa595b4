// Runs every rule on a joint specification.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { LimitError } from "../diagnostics/limit-error.js";
import type { Joint } from "../joint/model.js";
import { explore, type Exploration } from "../projection/explore.js";
import type { Projection } from "../projection/projection.js";
import { summarise } from "../projection/summarise.js";
import { reachability, type Reachability } from "../reachability/reachability.js";
import { seats, type Seats } from "../reachability/seats.js";
import { deadEnd } from "./dead-end.js";
import { emptyLoop } from "./empty-loop.js";
import { noExit } from "./no-exit.js";
import { nondeterministic } from "./nondeterministic.js";
import { outsider } from "./outsider.js";
import { overlap } from "./overlap.js";
import { checkSight } from "./sight.js";
import { tooFew } from "./too-few.js";
import { unhandledExit } from "./unhandled-exit.js";
import { unreachableState } from "./unreachable-state.js";

export interface Analysis extends Exploration {
  readonly joint: Joint;
  readonly reachability: Reachability;
  readonly seats: Seats;
  /** Set once the checks are over, unless errors kept it from being built. */
  readonly projection?: Projection;
}

export interface Checked {
  readonly diagnostics: readonly Diagnostic[];
  /** Undefined if a limit was passed. */
  readonly analysis: Analysis | undefined;
}

const rules = [
  nondeterministic,
  unreachableState,
  deadEnd,
  noExit,
  emptyLoop,
  unhandledExit,
  tooFew,
  overlap,
  outsider,
];

export function check(joint: Joint): Checked {
  const diagnostics: Diagnostic[] = [];
  try {
    const reach = reachability(joint);
    const seating = seats(joint, reach);
    const { modules, recalls } = explore(joint, reach, seating);
    summarise(modules);
    const analysis: Analysis = { joint, reachability: reach, seats: seating, modules, recalls };
    for (const rule of rules) for (const diagnostic of rule(analysis)) diagnostics.push(diagnostic);
    const projection = checkSight(analysis, diagnostics);
    return { diagnostics, analysis: { ...analysis, projection } };
  } catch (error) {
    if (!(error instanceof LimitError)) throw error;
    return { diagnostics: [...diagnostics, error.diagnostic], analysis: undefined };
  }
}
