// A keeper's account of its members: who they are, which have stopped, and which have failed.
import { writeCause, type Cause } from "../../abandonment.js";
import { at } from "../../program/program.js";
import { viewOf } from "../calls.js";
import { startCode } from "../deferred.js";
import { acknowledgeSoon, begin, countAcknowledged, markDropped, sayDropped, threadOf } from "../delivery.js";
import { wake, type StepContext } from "../effects.js";
import { agentsOf } from "../names.js";
import { Flag, Kind } from "../packages.js";
import { forceMove, stopPrompts } from "../prompts.js";
import { NONE, type Peer, type State, type Thread } from "../state.js";
import { observe, stopWithholding } from "../tasks.js";
import { originOf } from "../threads.js";
import { chooserOf, isKept, keptAround, threadsAround, type Kept } from "./open.js";
import { RegionKind, tell } from "./packages.js";
import type { Failure } from "./state.js";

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
  acknowledgeSoon(cx);
}

export function answered(cx: StepContext, region: Kept, { index }: Peer): void {
  const { unanswered } = region.entry;
  if (unanswered?.delete(index) && unanswered.size === 0) wake(cx, chooserOf(cx.state, region));
}

/** The peer will answer no stop, and need not. */
export function excuse(cx: StepContext, peer: Peer): void {
  for (const region of keptAround(cx.state, threadOf(cx.state, peer))) answered(cx, region, peer);
}

/** Whether all that the peer owes is the acknowledgement of a mark. */
export function owesOnlyMark({ mark, sent, acknowledged }: Peer): boolean {
  return mark === sent && acknowledged < sent;
}

/** The holder waits no longer for the peer. */
export function release(cx: StepContext, peer: Peer): void {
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

/** The peer takes no further part. */
export function drop(cx: StepContext, peer: Peer): void {
  if (peer.dropped) return;
  cutOff(cx, peer);
  sayDropped(cx, peer);
}

/** The run goes on without a member that has not acknowledged its mark. If it lives, it must not go on without the mark. */
export function giveUp(cx: StepContext, peer: Peer, cause: Cause): void {
  const { state, effects } = cx;
  peer.broken ??= { ...cause, error: undefined };
  effects.trace?.({ ...originOf(state, threadOf(state, peer)), type: "failed", member: peer.name });
  cutOff(cx, peer);
  writeCause(begin(cx, peer, Kind.abandon | Flag.alone, peer.sent), cause, state.settings.self, peer.name);
  effects.commit(peer.index, false);
}

function cutOff(cx: StepContext, peer: Peer): void {
  release(cx, peer);
  excuse(cx, peer);
  markDropped(cx, peer);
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
  const isThisPeer = (failure: Failure): boolean => failure.peer === peer.index;
  return keptAround(state, threadOf(state, peer)).some(({ entry }) => entry.failures.some(isThisPeer));
}

/** Drops the peer and stops the region. Its `failed` interrupt takes the place of any other that was to come. */
export function beginFailure(cx: StepContext, region: Kept, peer: Peer, cause: Cause): void {
  const { program, state } = cx;
  const { entry } = region;
  const chooser = chooserOf(state, region);
  const { scope, names } = chooser.top;
  const { machine, moves } = viewOf(program, chooser.top);
  if (entry.failures.some((failure) => failure.peer === peer.index)) return;
  entry.failures = [...entry.failures, { peer: peer.index, reason: cause.reason }];
  peer.broken ??= { ...cause, error: undefined };
  cx.effects.trace?.({ ...originOf(state, at(state.threads, chooser.parent)), type: "failed", member: peer.name });
  // A peer that was dropped before may have been sent more since.
  if (peer.dropped) release(cx, peer);
  drop(cx, peer);
  startCode(cx, scope);
  observe(cx, machine.hooks.dropped, scope, { agent: peer.name, reason: cause.reason });
  stop(cx, region);
  const move = moves.find(({ failed }) => failed && agentsOf(failed, machine, names).includes(peer.name));
  if (!move || entry.failures.length > 1) return;
  entry.proposal = undefined;
  stopPrompts(cx, chooser);
  forceMove(cx, chooser, move.id);
}
