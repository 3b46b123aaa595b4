// The regions that a run is in, their members, and the marks that their ends send.
import type { Arrow, ChoiceNode, Node, Protocol, Region } from "../model.js";
import { crossing, interruptsOf } from "../regions.js";
import { agentOf, includes, listOf, only, unionOf, type Agents, type Names } from "./agents.js";
import { droppedBy, recipientsOf, type Occurrence } from "./occurrences.js";

/** A region, from when the run enters it until it ends. No call in a region leads back to its protocol, so a thread is in each region at most once. */
export interface Entry {
  readonly protocol: Protocol;
  readonly region: Region;
  readonly keeper: number;
  /** But for the keeper. */
  readonly members: Agents;
  /** Those whose failure it handles, unless something inside it does. */
  readonly guarded: Agents;
}

/** What one member sees of the end of regions of one call. */
export interface Mark {
  readonly to: number;
  readonly keeper: number;
  readonly protocol: Protocol;
  readonly regions: readonly Region[];
  readonly interrupted: boolean;
  /** It is a part of the event, which the member gets too. */
  readonly withEvent: boolean;
}

export function partiesOf(occurrence: Occurrence): Agents {
  return only(occurrence.sender) | recipientsOf(occurrence);
}

/** After an event inside the region, be it in a call or a dialogue. */
export function involving<E extends Entry>(entry: E, parties: Agents): E {
  return { ...entry, members: (entry.members | parties) & ~only(entry.keeper) };
}

/** After a drop inside the region. */
export function without<E extends Entry>(entry: E, dropped: Agents): E {
  return { ...entry, members: entry.members & ~dropped, guarded: entry.guarded & ~dropped };
}

/** Of a thread's frame and its callers, the one that is in the region, and the node that has the region's interrupts. */
export function interruptedIn<F extends { readonly node: Node; readonly caller: F | undefined }>(
  frame: F,
  region: Region,
): { frame: F; node: ChoiceNode } | undefined {
  for (let call: F | undefined = frame; call; call = call.caller)
    for (let around = call.node.region; around; around = around.parent) {
      const node = around === region && call.node.protocol.interrupts.get(region);
      if (node) return { frame: call, node };
    }
  return undefined;
}

/**
 * What one step of the stepper does to the regions of one thread. Those that the thread was in when it began, as a
 * dialogue or a branch, are its parent's: see `involving` and `without`.
 */
export class Passage {
  /** Outermost first. */
  entries: readonly Entry[];
  /** How many of those that were open before still are. */
  kept: number;
  /** In the order in which a member sees them. */
  readonly marks: Mark[] = [];
  private readonly parties: Agents;

  /** With no `occurrence`, the step is a start or a join. */
  constructor(
    entries: readonly Entry[],
    private readonly occurrence?: Occurrence,
  ) {
    this.entries = entries;
    this.kept = entries.length;
    this.parties = occurrence ? partiesOf(occurrence) : 0n;
  }

  /** The stepper has gone along an arrow, to where these are the names. With no `from`, a call begins. */
  cross(from: Node | undefined, arrow: Arrow, names: Names): void {
    const { leaves, enters } = crossing(from, arrow);
    const occurrence = this.occurrence?.transition === arrow ? this.occurrence : undefined;
    const dropped = occurrence?.dropped ?? 0n;
    if (dropped !== 0n) this.entries = this.entries.map((entry) => without(entry, dropped));
    const outermost = leaves.at(-1);
    if (outermost) this.leave(outermost, occurrence);
    if (occurrence) this.entries = this.entries.map((entry) => involving(entry, this.parties));
    const { protocol } = arrow.to;
    // The event before a call can involve agents that have no role in it.
    const members = from ? this.parties : this.parties & unionOf([...names.values()]);
    for (const region of enters) {
      const guarded = unionOf(interruptsOf(protocol, region).map((interrupt) => droppedBy(interrupt, names)));
      const keeper = agentOf(region.keeper.text, names);
      this.entries = [...this.entries, involving({ protocol, region, keeper, guarded, members: 0n }, members)];
    }
  }

  /** With no `occurrence`, a return or a join leaves it. */
  private leave(region: Region, occurrence: Occurrence | undefined): void {
    const at = this.entries.findIndex((entry) => entry.region === region);
    const left = this.entries[at];
    if (!left) throw new Error("a region was left that had not been entered");
    const { protocol, keeper, members } = left;
    const ended = this.entries.slice(at).filter((entry) => entry.protocol === protocol);
    this.entries = this.entries.slice(0, at);
    this.kept = Math.min(this.kept, at);
    const interrupted = occurrence?.transition.from.interrupts ?? false;
    for (const to of listOf(members & ~(occurrence ? only(occurrence.sender) : this.parties))) {
      const regions = ended.flatMap((entry) => (includes(entry.members, to) ? [entry.region] : []));
      this.marks.push({ to, keeper, protocol, regions, interrupted, withEvent: includes(this.parties, to) });
    }
  }
}
