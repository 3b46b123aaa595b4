// How a thread begins and ends, and what it can be asked about its floor.
import { DROPPED } from "../../machine/ending.js";
import { at } from "../program/program.js";
import { depthOf, endCall, frameAt, interruptCall } from "./calls.js";
import { countSent, findPeer } from "./delivery.js";
import { retime, type StepContext } from "./effects.js";
import { stopPrompts } from "./prompts.js";
import { setRegions } from "./regions/open.js";
import type { OpenRegion } from "./regions/state.js";
import { EMPTY, NONE, ROOT, type Away, type Floor, type Frame, type Held, type Peer } from "./state.js";
import type { State, Thread } from "./state.js";
import type { Origin } from "./trace.js";

/** Events without a recipient wait for nobody, so after this many the holder pauses to let all else have a turn. */
const SOLO_STRETCH = 2048;

export function held(): Held {
  return {
    held: true,
    audience: EMPTY,
    unacknowledged: 0,
    requests: 0,
    hurried: false,
    window: undefined,
    solo: 0,
    pausedUntil: undefined,
    arbitrating: false,
  };
}

export function away(lead: number, stage: Away["stage"], window = 1): Away {
  return { held: false, lead, stage, window, overtaking: undefined };
}

export function newThread(
  id: number,
  parent: number,
  branch: number,
  deadlineThread: number,
  floor: Floor,
  top: Frame,
  now: number,
): Thread {
  return {
    id,
    parent,
    branch,
    deadlineThread,
    floor,
    split: undefined,
    top,
    callers: undefined,
    prompts: EMPTY,
    timers: EMPTY,
    last: undefined,
    heard: undefined,
    seenAt: now,
    opening: false,
    beforeDeadline: false,
    waited: 0,
    unasked: 0,
  };
}

/** The first number from that one on that no thread has. */
export function freeThread({ threads }: State, from: number): number {
  let id = from;
  while (id < threads.length && threads[id]) id++;
  return id;
}

/** Voids every request: the event that they follow is no longer the latest. */
export function dismiss({ peers }: State, { id, floor }: Thread): void {
  if (!floor.held || floor.audience.length === 0) return;
  for (const index of floor.audience) {
    const peer = at(peers, index);
    // A dialogue has taken its member along.
    if (peer.thread !== id) continue;
    peer.inAudience = peer.wants = false;
    peer.request = undefined;
  }
  floor.audience = EMPTY;
  floor.requests = floor.unacknowledged = 0;
  floor.window = undefined;
}

/** This agent's event has happened, and the floor stays with it or has passed to the one recipient. */
export function commit(
  cx: StepContext,
  thread: Thread,
  floor: Held,
  recipients: readonly number[],
  passed: boolean,
): void {
  thread.waited = 0;
  for (const index of recipients) {
    const peer = at(cx.state.peers, index);
    countSent(cx, peer);
    peer.follows = peer.inAudience = !passed;
  }
  floor.audience = recipients;
  floor.unacknowledged = recipients.length;
  floor.hurried = false;
  floor.solo = 0;
  thread.floor = passed ? away(at(recipients, 0), "waiting") : floor;
}

export function countSolo(cx: StepContext, floor: Held): void {
  // The pause takes a moment, or else virtual time would stand still.
  if (++floor.solo === SOLO_STRETCH) retime(cx, (floor.pausedUntil = cx.now + 1));
}

/** How calls end that are cut short: as the conversation does, by an interrupt, or with their agent's drop. */
type Cut = "with the conversation" | "interrupted" | "dropped";

/** Stops the thread choosing, closes its branches, and ends its calls, innermost first. */
export function stopThread(cx: StepContext, thread: Thread, cut: Cut): void {
  const { regions } = thread;
  stopPrompts(cx, thread);
  closeBranches(cx, thread, cut);
  if (regions) {
    for (const open of regions.open) closeChooser(cx, open);
    // A member whose part is over may yet be sent a mark.
    setRegions(thread, EMPTY, regions.memberships);
  }
  // A dialogue's first frame is its hub's.
  for (let depth = depthOf(thread); depth >= (thread.id === ROOT ? 0 : 1); depth--) {
    if (cut === "interrupted") interruptCall(cx, frameAt(thread, depth));
    else endCall(cx, frameAt(thread, depth), cut === "dropped" ? DROPPED : undefined, cx.state.early);
  }
  cx.effects.rounds?.left(thread.id, 0);
  cx.effects.rounds?.closed(thread.id);
}

export function closeBranches(cx: StepContext, hub: Thread, cut: Cut): void {
  if (!hub.split) return;
  for (const { thread } of hub.split.branches) if (thread !== NONE) closeBranch(cx, at(cx.state.threads, thread), cut);
  endSplit(cx, hub);
}

/** Ends a dialogue's thread, and hands its members back to the thread that split. */
export function closeBranch(cx: StepContext, thread: Thread, cut: Cut): void {
  const { state } = cx;
  const { split } = at(state.threads, thread.parent);
  const branch = at(split?.branches ?? EMPTY, thread.branch);
  stopThread(cx, thread, cut);
  dismiss(state, thread);
  for (const member of branch.members) {
    const peer = findPeer(state, member);
    if (peer) peer.thread = thread.parent;
  }
  state.threads[thread.id] = undefined;
  branch.thread = NONE;
  if (split) split.open--;
}

/** The region is over, and its interrupts that have not happened have lost. */
export function closeChooser(cx: StepContext, { chooser: id, entry }: OpenRegion): void {
  const { state, effects } = cx;
  const chooser = at(state.threads, id);
  stopPrompts(cx, chooser);
  state.threads[id] = undefined;
  if (entry)
    effects.trace?.({ ...originOf(state, at(state.threads, chooser.parent)), type: "left", entry: entry.number });
}

/** The peers that play in the thread or in its branches. */
export function peersIn(state: State, { id, parent, branch }: Thread): readonly Peer[] {
  if (id === ROOT) return state.peers;
  const { members } = at(at(state.threads, parent).split?.branches ?? EMPTY, branch);
  return members.flatMap((member) => findPeer(state, member) ?? EMPTY);
}

export function endSplit(cx: StepContext, hub: Thread): void {
  if (hub.split?.deadline !== undefined) retime(cx);
  hub.split = undefined;
}

/** Whether the conversation cannot go on without a word from the peer, or from wherever it leads. */
export function awaits({ floor }: Thread, peer: Peer): boolean {
  return floor.held ? peer.inAudience && peer.wants : floor.lead === peer.index;
}

/** Whether a member may have been dropped since the latest event that this agent has seen. */
export function mayHaveMissedDrop({ floor, beforeDeadline }: Thread): boolean {
  return !floor.held && beforeDeadline;
}

export function originOf({ id, settings, threads }: State, thread: Thread): Origin {
  const path: number[] = [];
  for (let one = thread; one.id !== ROOT; one = at(threads, one.parent)) path.unshift(one.branch);
  const partner = threads[thread.parent]?.split?.branches[thread.branch]?.members[0];
  return { agent: settings.self, conversation: id, thread: { partner, path } };
}
