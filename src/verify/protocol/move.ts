// One thing that an agent can do next, and where.
import type { EachNode, Transition } from "../../joint/model.js";
import { agentOf, type Agents } from "../../joint/run/agents.js";
import type { Occurrence } from "../../joint/run/occurrences.js";
import type { Split } from "../../joint/run/stepper.js";
import type { Frame } from "./frames.js";
import type { OpenEntry, OpenEntries } from "./open-entries.js";
import type { Course, Thread } from "./threads.js";

/** A thread in the tree, with the way to put another in its place. */
export interface Site {
  readonly thread: Thread;
  readonly path: string;
  /** The hub, if this is under a deadline; and whether this thread is itself the dialogue that has one. */
  readonly deadline: { readonly hub: number; readonly direct: boolean } | undefined;
  /** The outermost thread, once this one is replaced. */
  inTree(thread: Thread, changes: Changes): Thread;
}

/** What a step changes beside the threads. */
export interface Changes {
  /** Is given the path of each thread whose dialogues end. */
  readonly joined: (path: string) => void;
  readonly entries: OpenEntries | undefined;
}

export function courseOf({ joined, entries }: Changes, path: string): Course {
  return { path, entries, joined: () => joined(path) };
}

export type Move = { readonly site: Site; readonly interruption?: Interruption } & (
  | { readonly kind: "event" | "lost"; readonly occurrence: Occurrence }
  | { readonly kind: "join"; readonly node: Split }
  | {
      readonly kind: "request";
      readonly interruption: Interruption;
      readonly interrupt: Transition;
      readonly sender: number;
    }
  | {
      readonly kind: "stop";
      readonly interruption: Interruption;
      readonly interrupt: Transition;
      readonly dropping: Agents;
    }
  | { readonly kind: "grant"; readonly holder: number; readonly to: number }
  | { readonly kind: "deadline"; readonly node: EachNode }
);

/** A move on the way to an interrupt, or the interrupt itself. */
export interface Interruption {
  readonly entry: OpenEntry;
  /** The call that is in the region. */
  readonly frame: Frame;
  /**
   * What a run may assume of it. One that is `due` comes. One that is `chosen` comes if nothing else leaves the state.
   * One that is `chance` may never come.
   */
  readonly fairness: "due" | "chosen" | "chance";
  /** The members under a deadline for whom the keeper would have to wait, and whom it drops instead. */
  readonly late?: Agents;
  /** Names it among those of its thread. */
  readonly name: string;
}

/** An interrupt that is due, and has to wait for what is on its way in its region. */
export interface Waiting {
  readonly site: Site;
  readonly interruption: Interruption;
}

export function actorOf(move: Move): number {
  switch (move.kind) {
    case "deadline":
    case "join":
      return agentOf(move.node.hub, move.site.thread.frame.names);
    case "grant":
      return move.holder;
    case "request":
      return move.sender;
    case "stop":
      return move.interruption.entry.keeper;
    default:
      return move.occurrence.sender;
  }
}
