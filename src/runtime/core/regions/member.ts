// What a member tells its keeper: that it has stopped, that its part is over, and that a peer has failed.
import { DROPPED } from "../../../machine/ending.js";
import { writeCause, type Cause } from "../../abandonment.js";
import { at } from "../../program/program.js";
import { threadOf } from "../delivery.js";
import type { StepContext } from "../effects.js";
import { EMPTY, ROOT, type Peer, type State, type Thread } from "../state.js";
import { away, dismiss, peersIn } from "../threads.js";
import { isStranger, membershipsAround, threadsAround } from "./open.js";
import { RegionKind, tell } from "./packages.js";
import type { Membership } from "./state.js";

/** What a report says of the peer that it names. */
export const Report = {
  /** It has left in good order, and was the member's way to the floor. */
  gone: 0,
  /** It has failed, and was that way. */
  lead: 1,
  /** It has failed, and the member cannot go on without it. */
  needed: 2,
} as const;

/** Answers each stop around the peer once nothing that this agent has sent in the region is still on its way. */
export function answerStops(cx: StepContext, peer: Peer): void {
  const { state } = cx;
  if (state.phase === "over") return;
  for (const thread of threadsAround(state, threadOf(state, peer))) {
    for (const membership of thread.regions?.memberships ?? EMPTY) {
      if (membership.stage !== "stopping" || !isQuiet(state, thread)) continue;
      membership.stage = "stopped";
      tell(cx, at(state.peers, membership.keeper), RegionKind.stopped, [membership.entry]);
    }
  }
}

function isQuiet(state: State, thread: Thread): boolean {
  const isSettled = ({ sent, acknowledged, reported }: Peer): boolean => acknowledged === sent || reported === true;
  return state.outstanding === 0 || peersIn(state, thread).every(isSettled);
}

/** The part is over and its events have arrived, so the keeper need not wait for this agent, which may now close. */
export function sayOver(cx: StepContext, root: Thread): void {
  const memberships = root.regions?.memberships ?? EMPTY;
  const [first] = memberships;
  if (!first) return;
  for (const membership of memberships) membership.stage = "over";
  tell(cx, at(cx.state.peers, first.keeper), RegionKind.over, EMPTY);
  // An interrupt can still come, so those who wait behind this agent are led to the keeper.
  if (!root.floor.held) return;
  dismiss(cx.state, root);
  root.floor = away(first.keeper, "waiting");
}

/**
 * The peers that are to decide what this agent's failure means, if it is not for the agent to say that the
 * conversation is over: its keeper, one that it has asked to join, or the one recipient of an event that may have
 * entered a region. The list may be empty. Undefined if every peer is to abandon.
 */
export function decidersOf({ program, state }: StepContext, heardFrom?: Peer): readonly number[] | undefined {
  const { regions, floor } = at(state.threads, ROOT);
  // An agent that has been dropped passes on only the word of the one that dropped it.
  if (state.final === DROPPED) return !floor.held && floor.lead === heardFrom?.index ? undefined : EMPTY;
  if (heardFrom) return undefined;
  if (regions?.memberships.length) return regions.memberships.map(({ keeper }) => keeper);
  if (isStranger(program, state)) return EMPTY;
  if (state.heldEvents) return state.heldEvents.map(({ keeper }) => keeper);
  const latest = floor.held ? floor.audience : [floor.lead];
  const only = latest.length === 1 ? state.peers[at(latest, 0)] : undefined;
  return only && only.acknowledged < only.sent ? latest : undefined;
}

/** The keeper that is to hear of the peer, if this agent is a member and can reach it. */
export function membershipFor(state: State, peer: Peer): Membership | undefined {
  const memberships = membershipsAround(state, threadOf(state, peer));
  const isLost = ({ keeper }: Membership): boolean => keeper === peer.index || !!at(state.peers, keeper).broken;
  return memberships.some(isLost) ? undefined : memberships.at(-1);
}

/** Leaves it to the keeper what becomes of the peer. A holder that waits for the peer stays where it is until the mark. */
export function report(cx: StepContext, { keeper }: Membership, peer: Peer, cause: Cause, gone = false): void {
  const { state } = cx;
  const thread = threadOf(state, peer);
  const { floor } = thread;
  const isLead = !floor.held && floor.lead === peer.index;
  const needed = !gone && (!isLead || peer.acknowledged < peer.sent);
  peer.broken ??= { ...cause, error: undefined };
  if (isLead) thread.floor = away(keeper, "waiting");
  if (peer.reported) return;
  if (needed) peer.reported = true;
  const to = at(state.peers, keeper);
  const entries = membershipsAround(state, thread).flatMap((one) => (one.keeper === keeper ? [one.entry] : []));
  tell(cx, to, RegionKind.report, entries, (writer) => {
    writer.byte(needed ? Report.needed : gone ? Report.gone : Report.lead);
    writer.string(peer.name);
    writeCause(writer, cause, peer.name, to.name);
  });
  answerStops(cx, peer);
}
