// What follows when a peer fails: nothing yet, its drop, or the end of the conversation.
import { Violation, type Cause } from "../abandonment.js";
import { Malformed } from "../bytes.js";
import { at } from "../program/program.js";
import { threadOf } from "./delivery.js";
import type { StepContext } from "./effects.js";
import { asRefusal, causeOf, NamedTwice } from "./late-roles.js";
import { abandon } from "./lifecycle.js";
import { leaveToRegion } from "./regions/failures.js";
import { refuseHeld } from "./regions/held-events.js";
import { isWatched } from "./regions/open.js";
import { dropBranch } from "./split.js";
import { NONE, type Peer, type State } from "./state.js";
import { awaits, mayHaveMissedDrop } from "./threads.js";

/** Whether a neighbour is waiting for the conversation to go on. */
export function isRelaying({ probes }: State): boolean {
  return probes !== undefined && probes.unprobed <= 1;
}

/** The peer has failed. A region may handle that, a deadline drops it, and otherwise the conversation ends. */
export function fault(cx: StepContext, peer: Peer, cause: Cause, knows = false): void {
  if (!peer.dropped) faultAnew(cx, peer, cause, knows);
}

/** The same for a peer that may have been dropped already, and is needed all the same. */
export function faultAnew(cx: StepContext, peer: Peer, given: Cause, knows = false): void {
  const { program, state } = cx;
  if (state.phase === "over") return;
  const cause = program.late ? asRefusal(peer, given) : given;
  if (program.regions && leaveToRegion(cx, peer, cause, knows)) return;
  const { deadlineThread } = threadOf(state, peer);
  if (deadlineThread === NONE) abandon(cx, cause, knows ? peer : undefined);
  else dropBranch(cx, at(state.threads, deadlineThread), cause.reason);
}

/** The event has happened without these peers, which are out of reach. */
export function faultAll(cx: StepContext, peers: readonly Peer[]): void {
  for (const peer of peers) {
    // The keeper may have had no reason to act on an earlier report.
    peer.reported &&= undefined;
    faultAnew(cx, peer, peer.broken ?? { reason: "ended", agent: peer.name, detail: "" });
  }
}

/** The peer is out of reach. That matters at once only if something is expected of it. */
export function lose(cx: StepContext, peer: Peer, cause: Cause, inGoodOrder: boolean, forgot = false): void {
  const { state } = cx;
  const thread = threadOf(state, peer);
  const { floor } = thread;
  // What was thrown is for this outcome only, and is no plain data.
  peer.broken ??= { ...cause, error: undefined };
  if (state.heldEvents) refuseHeld(cx, peer);
  const awaited = awaits(thread, peer);
  const owes = peer.acknowledged < peer.sent || (awaited && (floor.held || floor.stage === "proposed"));
  const waiting = state.phase === "open" ? !state.resting : isRelaying(state);
  const watched = cx.program.regions && isWatched(cx.program, state, peer);
  const excused = inGoodOrder || peer.over === true || (peer.droppable && mayHaveMissedDrop(thread));
  // An agent that has forgotten could be invited anew by a third, and then never make the move that all wait for.
  const needed = (waiting && awaited) || (forgot && state.phase !== "finishing");
  if (owes || watched || thread.deadlineThread !== NONE || (!excused && needed)) fault(cx, peer, cause);
  else if (excused) peer.goneAt ??= cx.now;
}

/** Whether the peer can still be sent to. If not, that is now a fault. */
export function reaches(cx: StepContext, peer: Peer): boolean {
  if (peer.broken) faultAnew(cx, peer, peer.broken);
  return !peer.broken;
}

/** What the peer has sent could not be taken in. */
export function blame(cx: StepContext, peer: Peer, error: unknown): void {
  if (!(error instanceof Violation || error instanceof Malformed)) throw error;
  // To drop the peer would leave this agent with two parts for one name.
  if (error instanceof NamedTwice) return abandon(cx, causeOf(error));
  const reason = error instanceof Violation ? error.reason : "protocol";
  const agent =
    reason === "ended" || reason === "restarted" || reason === "version" ? cx.state.settings.self : peer.name;
  fault(cx, peer, { reason, agent, detail: error.message });
}
