// What a thread keeps of the regions that it is in, as plain data.
import type { Version } from "../../version/version.js";

/** Both lists have the outermost first. They are replaced and never changed, so a step can compare before and after. */
export interface Regions {
  readonly open: readonly OpenRegion[];
  readonly memberships: readonly Membership[];
}

/** A region that this agent keeps, or may interrupt. */
export interface OpenRegion {
  /** The thread that chooses among this agent's interrupts of it. */
  readonly chooser: number;
  /** Of the call that it is in. */
  readonly depth: number;
  /** Only at the keeper. */
  readonly entry: Entry | undefined;
  /** The chosen interrupt has gone to the keeper. */
  proposed: boolean;
}

/** One stay of the run in a region, as its keeper has it. */
export interface Entry {
  readonly number: number;
  /** By peer. */
  readonly members: Set<number>;
  /** The agents whose failure the region handles. */
  readonly guarded: ReadonlySet<string>;
  /** The interrupters without whom it could last for ever. */
  readonly awaited: readonly string[];
  /** A way to the floor is gone, so any member may be the holder that nobody else probes. */
  probesAll: boolean;
  /** Once it is being stopped: the members that have yet to answer. */
  unanswered: Set<number> | undefined;
  /** Another agent's interrupt, for which it is being stopped. */
  proposal: Proposal | undefined;
  /** The guarded peers that have failed. It is being stopped for the first. */
  failures: readonly number[];
}

export interface Proposal {
  readonly peer: number;
  /** Which of its open regions the proposer means. It is sent back if the interrupt happens. */
  readonly index: number;
  /** The proposer has nothing to do next. */
  readonly passed: boolean;
  readonly version: Version | undefined;
  readonly body: Uint8Array;
}

/** An entry of another agent's, of which this one is a member. */
export interface Membership {
  readonly keeper: number;
  readonly entry: number;
  /** `stopping` has yet to answer. `over`: the part has ended, and the keeper has been told. */
  stage: "open" | "stopping" | "stopped" | "over";
}

/** An entry as a package names it. */
export interface NamedEntry {
  readonly keeper: string;
  readonly number: number;
}

/** An event that waits, unacknowledged, until a keeper has welcomed this agent. */
export interface HeldEvent {
  readonly peer: number;
  readonly keeper: number;
  readonly entries: readonly NamedEntry[];
  readonly flags: number;
  readonly window: number;
  readonly version: Version | undefined;
  readonly body: Uint8Array;
}
