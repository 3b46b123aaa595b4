// How an event that waits for a keeper's welcome is let go of.
import { writeCause, type Cause } from "../../abandonment.js";
import { at } from "../../program/program.js";
import { begin } from "../delivery.js";
import type { StepContext } from "../effects.js";
import { Flag, Kind } from "../packages.js";
import { EMPTY, type Peer, type State } from "../state.js";
import type { HeldEvent } from "./state.js";

/**
 * No welcome can come from a keeper that is out of reach. Either the events that wait for one are a dropped agent's,
 * or their senders must report that this agent cannot take them. Neither is a reason to abandon here.
 */
export function refuseHeld(cx: StepContext, keeper: Peer): void {
  const { state } = cx;
  const events = state.heldEvents?.filter((event) => event.keeper === keeper.index) ?? EMPTY;
  stopHolding(state, events);
  const cause = {
    reason: "unreachable",
    agent: state.settings.self,
    detail: "it has no way to a region's keeper",
  } as const;
  for (const peer of new Set(events.map((event) => event.peer))) refuseEvent(cx, at(state.peers, peer), cause);
}

export function stopHolding(state: State, events: readonly HeldEvent[]): void {
  const rest = state.heldEvents?.filter((event) => !events.includes(event));
  if (rest) state.heldEvents = rest.length > 0 ? rest : undefined;
}

/** The event may be a late one of a dropped agent's, so only its sender is told. A keeper decides the rest. */
export function refuseEvent(cx: StepContext, peer: Peer, cause: Cause): void {
  writeCause(begin(cx, peer, Kind.abandon | Flag.alone, peer.sent), cause, cx.state.settings.self, peer.name);
  cx.effects.commit(peer.index, false);
}
