// Runs every rule on a joint specification.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { LimitError } from "../diagnostics/limit-error.js";
import type { Joint } from "../joint/model.js";
import { reachability, type Reachability } from "../reachability/reachability.js";
import { nondeterministic } from "./nondeterministic.js";

export interface Analysis {
  readonly joint: Joint;
  readonly reachability: Reachability;
}

export interface Checked {
  readonly diagnostics: readonly Diagnostic[];
  /** Undefined if a limit was passed. */
  readonly analysis: Analysis | undefined;
}

const rules = [nondeterministic];

export function check(joint: Joint): Checked {
  const diagnostics: Diagnostic[] = [];
  try {
    const reach = reachability(joint);
    const analysis: Analysis = { joint, reachability: reach };
    for (const rule of rules) for (const diagnostic of rule(analysis)) diagnostics.push(diagnostic);
    return { diagnostics, analysis };
  } catch (error) {
    if (!(error instanceof LimitError)) throw error;
    return { diagnostics: [...diagnostics, error.diagnostic], analysis: undefined };
  }
}
