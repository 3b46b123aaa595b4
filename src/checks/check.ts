// Runs every rule on a joint specification.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { LimitError } from "../diagnostics/limit-error.js";
import type { Joint } from "../joint/model.js";
import { reachability, type Reachability } from "../reachability/reachability.js";
import { seats, type Seats } from "../reachability/seats.js";
import { deadEnd } from "./dead-end.js";
import { emptyLoop } from "./empty-loop.js";
import { noExit } from "./no-exit.js";
import { nondeterministic } from "./nondeterministic.js";
import { outsider } from "./outsider.js";
import { overlap } from "./overlap.js";
import { tooFew } from "./too-few.js";
import { unhandledExit } from "./unhandled-exit.js";
import { unreachableState } from "./unreachable-state.js";

export interface Analysis {
  readonly joint: Joint;
  readonly reachability: Reachability;
  readonly seats: Seats;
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
    const analysis: Analysis = { joint, reachability: reach, seats: seats(joint, reach) };
    for (const rule of rules) for (const diagnostic of rule(analysis)) diagnostics.push(diagnostic);
    return { diagnostics, analysis };
  } catch (error) {
    if (!(error instanceof LimitError)) throw error;
    return { diagnostics: [...diagnostics, error.diagnostic], analysis: undefined };
  }
}
