// The failures that do not end a conversation with regions, or not by this agent's decision.
import type { Cause } from "../../abandonment.js";
import { threadOf } from "../delivery.js";
import type { StepContext } from "../effects.js";
import { NONE, type Peer } from "../state.js";
import { beginFailure, goOnWithout, isSpare, regionGuarding } from "./keeper.js";
import { membershipFor, report } from "./member.js";
import { keptAround } from "./open.js";

/** Says whether the peer's failure is dealt with. `knows`: the peer has said that the conversation is abandoned. */
export function leaveToRegion(cx: StepContext, peer: Peer, cause: Cause, knows: boolean): boolean {
  const { state } = cx;
  const thread = threadOf(state, peer);
  // A mark that has crossed the word that its part is over finds a member that has forgotten the conversation.
  const hasForgotten = knows && cause.reason === "ended" && cause.agent === peer.name;
  if (peer.over && hasForgotten && peer.acknowledged === peer.sent) return true;
  const region = regionGuarding(state, peer);
  if (region) beginFailure(cx, region, peer, cause);
  if (region) return true;
  if (thread.deadlineThread !== NONE) return false;
  if (isSpare(state, peer)) {
    goOnWithout(cx, peer, cause);
    return true;
  }
  const membership = membershipFor(state, peer);
  // A member whose part is over may never have heard that its region is, and must pass an abandonment on.
  const isOwn = cause.agent === state.settings.self && !knows;
  if (!membership || isOwn || (knows && membership.stage === "over")) return false;
  report(cx, membership, peer, cause);
  return true;
}

/**
 * The agent that led to the floor has left. In a region the keeper knows everyone who can hold the floor, so it probes
 * them all, and nobody need give up on a run that only takes long. Says whether that is so.
 */
export function leaveSearchToKeeper(cx: StepContext, lead: Peer): boolean {
  const { state } = cx;
  const kept = keptAround(state, threadOf(state, lead));
  for (const { entry } of kept) entry.probesAll = true;
  const membership = kept.length > 0 ? undefined : membershipFor(state, lead);
  if (membership) report(cx, membership, lead, { reason: "ended", agent: lead.name, detail: "" }, true);
  return kept.length > 0 || membership !== undefined;
}
