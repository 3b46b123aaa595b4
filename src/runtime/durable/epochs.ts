// Whether two agents can go on from where they were. Both come to the same answer from the two greetings.
import type { Greeting } from "./packages.js";

export interface Agreement {
  readonly epoch: number;
  /** The end that has restarted with no store, or whose store has been wiped or rolled back. */
  readonly forgetful: "self" | "peer" | undefined;
}

export function agree(own: Greeting, theirs: Greeting): Agreement {
  const latest = Math.max(own.epoch, theirs.epoch);
  // An end that is an epoch behind remembers a time that the other has already put behind them.
  const accuses = (one: Greeting, other: Greeting): boolean =>
    one.epoch === latest && ((one.knows !== "" && one.knows !== other.identity) || one.seen > other.commits);
  const forgetful = accuses(theirs, own) ? "self" : accuses(own, theirs) ? "peer" : undefined;
  return { epoch: forgetful ? latest + 1 : latest, forgetful };
}
