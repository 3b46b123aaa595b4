// How an agent that waits finds out whether the conversation can still go on: by probes along the way to the floor.
import type { Cause } from "../abandonment.js";
import { at } from "../program/program.js";
import { inform, probe, threadOf } from "./delivery.js";
import type { StepContext } from "./effects.js";
import { fault, isRelaying } from "./failures.js";
import { rootOf } from "./lifecycle.js";
import { Flag, Kind } from "./packages.js";
import { leaveSearchToKeeper } from "./regions/failures.js";
import { isWatched } from "./regions/open.js";
import { EMPTY, NONE, type Peer, type Probes, type State } from "./state.js";
import { awaits, mayHaveMissedDrop } from "./threads.js";

/** When the way to the floor is gone, the conversation is given this many silences, and its deadlines, to be heard from. */
const ORPHAN_SILENCES = 120;
/** Or only this many, if a neighbour that cannot be dropped has failed as well. */
const FAILED_SILENCES = 2;
/** A finished agent stays for this many rounds after the last probe: long enough for a probe to get through or fail. */
const LINGER_ROUNDS = 5;

const orphaned: Cause = { reason: "silent", agent: undefined, detail: "those who could reach it have left" };

function probesOf(state: State): Probes {
  return (state.probes ??= { quiet: 0, prober: NONE, unprobed: Infinity, askers: [], reassuredAt: -Infinity });
}

export function probed(cx: StepContext, peer: Peer, flags: number): void {
  const { state } = cx;
  // The run is over, so only a member that missed its drop can be asking. Staying would keep it waiting for ever.
  if (state.phase === "lingering" && rootOf(state).floor.held) return;
  const probes = probesOf(state);
  probes.unprobed = probes.quiet = 0;
  probes.prober = peer.index;
  if (!(flags & Flag.asks)) return;
  if (threadOf(state, peer).floor.held) inform(cx, peer, Kind.alive);
  else if (!probes.askers.includes(peer.index)) probes.askers.push(peer.index);
}

export function reassured(cx: StepContext, by: Peer): void {
  const probes = probesOf(cx.state);
  probes.reassuredAt = cx.now;
  for (const asker of probes.askers.splice(0))
    if (asker !== by.index) inform(cx, at(cx.state.peers, asker), Kind.alive);
}

/** One round of probes. A plain probe needs no answer: if it cannot be delivered, the link ends. */
export function probeRound(cx: StepContext, spared: readonly number[] = EMPTY, stays = false): void {
  const { state } = cx;
  for (const index of spared) at(state.peers, index).heard = true;
  if ((state.phase === "open" && !state.resting) || state.phase === "finishing" || isRelaying(state))
    for (const peer of state.peers) if (peer.met) check(cx, peer);
  if (state.probes) state.probes.unprobed++;
  if (state.phase === "lingering" && probesOf(state).quiet++ > LINGER_ROUNDS && !stays) stopLingering(cx);
}

export function stopLingering({ state, effects }: StepContext): void {
  state.phase = "over";
  effects.retired();
}

function check(cx: StepContext, peer: Peer): void {
  const { program, state } = cx;
  const { heard, goneAt, broken } = peer;
  peer.heard = false;
  // The link may have delivered an event that the peer did not live to acknowledge.
  const owes = peer.acknowledged < peer.sent;
  // A member that takes its time relies on its hub to end the dialogue.
  const isHub = peer.index === state.deadlineHub && rootOf(state).floor.held;
  const watched = program.regions && isWatched(program, state, peer);
  if (peer.dropped || !(owes || isHub || watched || awaits(threadOf(state, peer), peer))) return;
  // Relaying a probe back to its sender would show it that this agent lingers for someone else.
  if (state.phase === "lingering" && peer.index === state.probes?.prober) return;
  if (goneAt !== undefined && !watched) search(cx, peer, goneAt);
  else if (broken) fault(cx, peer, broken);
  else if (state.probes?.askers.length) probe(cx, peer, Flag.asks);
  else if (!heard) probe(cx, peer, 0);
}

/** The way to the floor is gone. Where that may be only a member's drop, the other neighbours are asked. */
function search(cx: StepContext, lead: Peer, goneAt: number): void {
  const { program, state } = cx;
  if (program.regions && leaveSearchToKeeper(cx, lead)) return;
  const { silence } = state.settings;
  const unheard = cx.now - Math.max(goneAt, state.probes?.reassuredAt ?? goneAt);
  // With a store in the conversation, the question is asked seldom, and the holder may be down when it is.
  const limit = ORPHAN_SILENCES * silence + (program.root.source.deadlines ?? 0) + 2 * state.patience;
  if (unheard > limit) return fault(cx, lead, orphaned);
  if (!mayHaveMissedDrop(threadOf(state, lead)) && !state.probes?.askers.length) return;
  for (const peer of state.peers) {
    if (!peer.met || peer.thread !== lead.thread || peer.dropped) continue;
    if (!peer.broken) probe(cx, peer, Flag.asks);
    else if (peer.goneAt === undefined && !peer.droppable && unheard > FAILED_SILENCES * silence)
      return fault(cx, peer, peer.broken);
  }
}
