// A keeper's account of its members: who they are, which have stopped, and which have failed.
import type { Cause } from "../../abandonment.js";
import { at } from "../../program/program.js";
import { viewOf } from "../calls.js";
import { startCode } from "../deferred.js";
import { countAcknowledged, sayDropped, threadOf } from "../delivery.js";
import { wake, type StepContext } from "../effects.js";
import { agentsOf } from "../names.js";
import { forceMove, stopPrompts } from "../prompts.js";
import { NONE, type Peer, type State, type Thread } from "../state.js";
import { observe, stopWithholding } from "../tasks.js";
import { originOf } from "../threads.js";
import { refuseEvent } from "./held-events.js";
import { chooserOf, isKept, keptAround, threadsAround, type Kept } from "./open.js";
import { RegionKind, tell } from "./packages.js";

/** Says whether the peer is a new member. */
export function countIn(cx: StepContext, thread: Thread, { entry }: Kept, { index, name }: Peer): boolean {
  if (entry.members.has(index)) return false;
  entry.members.add(index);
  cx.effects.trace?.({ ...originOf(cx.state, thread), type: "member", entry: entry.number, member: name });
  return true;
}

/** One that joins while a region is being stopped has sent nothing there, so it need only be kept from sending. */
export function welcome(cx: StepContext, peer: Peer, regions: readonly Kept[]): void {
  const entries = regions.map(({ entry }) => entry);
  const numbers = entries.map(({ number }) => number);
  tell(cx, peer, RegionKind.welcome, numbers, (writer) => {
    for (const { unanswered } of entries) writer.byte(Number(unanswered !== undefined && !unanswered.has(peer.index)));
  });
}

/** Asks every member to stop. The stop is lifted only by the end of the region. */
export function stop(cx: StepContext, region: Kept): void {
  const { state } = cx;
  const { entry } = region;
  wake(cx, chooserOf(state, region));
  if (entry.unanswered) return;
  entry.unanswered = new Set();
  for (const index of entry.members) {
    const peer = at(state.peers, index);
    if (peer.dropped || peer.over) continue;
    entry.unanswered.add(index);
    if (!peer.broken) tell(cx, peer, RegionKind.stop, [entry.number]);
  }
  stopWithholding(cx);
}

export function answered(cx: StepContext, region: Kept, { index }: Peer): void {
  const { unanswered } = region.entry;
  if (unanswered?.delete(index) && unanswered.size === 0) wake(cx, chooserOf(cx.state, region));
}

/** The peer will answer no stop, and need not. */
export function countAsStopped(cx: StepContext, peer: Peer): void {
  for (const region of keptAround(cx.state, threadOf(cx.state, peer))) answered(cx, region, peer);
}

/** Whether all that the peer owes is the acknowledgement of a mark, and it has nothing to do next. */
export function owesOnlyMark({ mark, sent, acknowledged, wants }: Peer): boolean {
  return mark === sent && acknowledged < sent && !wants;
}

/** Whether the run can go on without the peer. It cannot if only the peer can end a region that is still open. */
export function isSpare(state: State, peer: Peer): boolean {
  const isAwaited = keptAround(state, threadOf(state, peer)).some(({ entry }) => entry.awaited.includes(peer.name));
  return owesOnlyMark(peer) && !isAwaited;
}

/** The holder waits no longer for the peer. */
export function stopAwaiting(cx: StepContext, peer: Peer): void {
  const thread = threadOf(cx.state, peer);
  const { floor } = thread;
  if (floor.held && peer.inAudience) {
    floor.unacknowledged -= Number(peer.acknowledged < peer.sent);
    floor.requests -= Number(peer.request !== undefined);
    peer.inAudience = peer.wants = false;
    peer.request = undefined;
    wake(cx, thread);
  }
  countAcknowledged(cx.state, peer, peer.sent);
}

/** The peer takes no further part, and is told so. */
export function drop(cx: StepContext, peer: Peer): void {
  // One that was dropped before may have been sent more since.
  if (peer.dropped) return stopAwaiting(cx, peer);
  ignore(cx, peer);
  sayDropped(cx, peer);
}

/** The run goes on without a member that has not acknowledged its mark. If it lives, it must not go on without the mark. */
export function goOnWithout(cx: StepContext, peer: Peer, cause: Cause): void {
  noteFailure(cx, peer, cause);
  ignore(cx, peer);
  refuseEvent(cx, peer, cause);
}

function noteFailure({ state, effects }: StepContext, peer: Peer, cause: Cause): void {
  peer.broken ??= { ...cause, error: undefined };
  effects.trace?.({ ...originOf(state, threadOf(state, peer)), type: "failed", member: peer.name });
}

/** Nothing more is expected of the peer, and nothing that it sends is taken. */
function ignore(cx: StepContext, peer: Peer): void {
  stopAwaiting(cx, peer);
  countAsStopped(cx, peer);
  peer.dropped = peer.met = true;
  peer.follows = false;
  cx.effects.dropped(peer.index);
}

/** The innermost region that handles the peer's failure, unless a dialogue with a deadline is nearer. */
export function regionGuarding(state: State, peer: Peer): Kept | undefined {
  const thread = threadOf(state, peer);
  const threads = threadsAround(state, thread);
  const first = thread.deadlineThread === NONE ? 0 : threads.findIndex(({ id }) => id === thread.deadlineThread);
  const kept = threads.slice(first).flatMap(({ regions }) => regions?.open.filter(isKept) ?? []);
  return kept.findLast(({ entry }) => entry.guarded.has(peer.name));
}

export function isFailing(state: State, peer: Peer): boolean {
  return keptAround(state, threadOf(state, peer)).some(({ entry }) => entry.failures.includes(peer.index));
}

/**
 * Drops the peer and stops the region, whose `failed` interrupt takes the place of any other that was to come.
 * `heardIn` is the scope of a region that has found the same failure, and has ended in another way.
 */
export function beginFailure(cx: StepContext, region: Kept, peer: Peer, cause: Cause, heardIn?: number): void {
  const { program, state } = cx;
  const { entry } = region;
  const chooser = chooserOf(state, region);
  const { scope, names } = chooser.top;
  const { machine, moves } = viewOf(program, chooser.top);
  if (entry.failures.includes(peer.index)) return;
  entry.failures = [...entry.failures, peer.index];
  if (heardIn === undefined) noteFailure(cx, peer, cause);
  drop(cx, peer);
  startCode(cx, scope);
  if (heardIn !== scope) observe(cx, machine.hooks.dropped, scope, { agent: peer.name, reason: cause.reason });
  stop(cx, region);
  const move = moves.find(({ failed }) => failed && agentsOf(failed, machine, names).includes(peer.name));
  if (!move || entry.failures.length > 1) return;
  entry.proposal = undefined;
  stopPrompts(cx, chooser);
  forceMove(cx, chooser, move.id);
}
