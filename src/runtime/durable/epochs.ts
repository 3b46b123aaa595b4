// Whether two agents can go on from where they were. Both come to the same epoch from the two greetings.
import type { Greeting } from "./packages.js";

export interface Agreement {
  readonly epoch: number;
  /** The end that has restarted with no store, or whose store has been wiped or rolled back. */
  readonly forgetful: "self" | "peer" | undefined;
}

/** Either end may crash before it has committed the result, so a loss that is found again must give the same epoch. */
export function agree(own: Greeting, theirs: Greeting): Agreement {
  const epoch = Math.max(leastEpoch(own, theirs), leastEpoch(theirs, own));
  const isKnown = theirs.epoch < own.forgotBelow;
  if (isRolledBack(own, theirs) || (isReplaced(own, theirs) && !isKnown)) return { epoch, forgetful: "self" };
  const hasForgotten = isRolledBack(theirs, own) || isReplaced(theirs, own) || own.epoch < theirs.forgotBelow;
  return { epoch, forgetful: hasForgotten ? "peer" : undefined };
}

/** An end leaves its epoch if it has forgotten steps, or if its channels may rest on steps that the other has. */
function leastEpoch(end: Greeting, other: Greeting): number {
  const isMisled = isReplaced(other, end) || (isRolledBack(other, end) && end.seenIn === end.epoch);
  return isRolledBack(end, other) || isMisled ? end.epoch + 1 : end.epoch;
}

function isReplaced(end: Greeting, witness: Greeting): boolean {
  return witness.knows !== "" && witness.knows !== end.identity;
}

function isRolledBack(end: Greeting, witness: Greeting): boolean {
  return witness.knows === end.identity && witness.seen > end.commits;
}
