// What each kind of package does to the conversation. One that comes a second time does nothing.
import { clampWindow } from "../../machine/window.js";
import { readCause, Violation } from "../abandonment.js";
import type { Reader } from "../bytes.js";
import type { Version } from "../version/version.js";
import { countAcknowledged, sayDropped, threadOf } from "./delivery.js";
import { wake, type StepContext } from "./effects.js";
import { blame, fault, lose } from "./failures.js";
import { granted, hurry, proposalTaken, takeEvent, takeStored } from "./floor.js";
import { isOwnDrop, takeIdentities } from "./late-roles.js";
import { leave } from "./lifecycle.js";
import { Flag, Kind, type Header } from "./packages.js";
import { probed, reassured } from "./probes.js";
import { takeRegionEvent } from "./regions/events.js";
import { proposedInterrupt } from "./regions/interrupts.js";
import { isJoin } from "./regions/packages.js";
import { takeRegionPackage } from "./regions/receive.js";
import { NONE, type Peer } from "./state.js";
import { makeException } from "./tasks.js";
import { versionOfEvent } from "./versions.js";
import { slide } from "./window.js";

export function receive(cx: StepContext, peer: Peer, header: Header, body: Reader, named?: Version): void {
  peer.met = peer.heard = true;
  if (cx.program.late && !isForThisPart(cx, peer, header, body)) return;
  if (peer.dropped) {
    // It may relay for agents whose latest event came from it.
    if (header.kind === Kind.probe) probed(cx, peer, header.flags);
    // It was dropped before it had heard of the conversation.
    else if (cx.program.regions && isJoin(header, body)) sayDropped(cx, peer);
    return;
  }
  try {
    if (header.kind === Kind.gone || (header.kind >= Kind.abandon && header.kind <= Kind.window))
      takeUncounted(cx, peer, header, body);
    else takeInOrder(cx, peer, header, body, named);
  } catch (error) {
    blame(cx, peer, error);
  }
}

/** With late roles, a peer's first package may be for an agent that it takes to be new to the conversation. */
function isForThisPart(cx: StepContext, peer: Peer, { kind, flags }: Header, body: Reader): boolean {
  try {
    if (kind === Kind.drop) return isOwnDrop(cx.state, body);
    if (kind !== Kind.event || !(flags & Flag.opening)) return true;
    // One that comes a second time has been taken.
    return peer.received === 0 && takeIdentities(cx, peer, body);
  } catch (error) {
    blame(cx, peer, error);
    return false;
  }
}

/** The kinds that acknowledge nothing. */
function takeUncounted(cx: StepContext, peer: Peer, { kind, flags }: Header, body: Reader): void {
  const { state } = cx;
  if (kind === Kind.droppable) peer.droppable = true;
  else if (kind === Kind.alive) reassured(cx, peer);
  else if (kind === Kind.window) peer.window = clampWindow(body.uint());
  else if (kind === Kind.gone) lose(cx, peer, { reason: "ended", agent: peer.name, detail: "" }, true);
  else {
    const cause = readCause(body, peer.name, state.settings.self);
    // Whoever holds the floor, outside a dialogue of its own, can tell whether the sender is under a deadline.
    const unsure = flags & Flag.unsure && !(threadOf(state, peer).floor.held && state.deadlineHub === NONE);
    // A peer that has failed in a region goes on refusing what was on its way, perhaps after the mark has come.
    const again = cx.program.regions && peer.broken !== undefined;
    if (flags & Flag.alone || unsure || again) lose(cx, peer, cause, false);
    else fault(cx, peer, cause, true);
  }
}

function takeInOrder(cx: StepContext, peer: Peer, header: Header, body: Reader, named?: Version): void {
  const { kind, flags, acknowledgement } = header;
  const { regions } = cx.program;
  const thread = threadOf(cx.state, peer);
  const { floor } = thread;
  // Every package tells which events have been taken; that is how a proposal learns that it has happened.
  const taken =
    !floor.held && floor.stage === "proposed" && floor.lead === peer.index && acknowledgement === peer.sent + 1;
  if (taken) proposalTaken(cx, thread, peer, flags);
  // A stale or impossible acknowledgement is ignored.
  if (acknowledgement > peer.acknowledged && acknowledgement <= peer.sent) acknowledged(cx, peer, header);

  if (kind === Kind.event || kind === Kind.streamed) event(cx, peer, header, body, named);
  else if (regions && kind === Kind.request && flags & Flag.region) takeRegionPackage(cx, peer, header, body);
  else if (regions && kind === Kind.proposal) proposedInterrupt(cx, peer, flags, body, named);
  else if (kind === Kind.request || kind === Kind.proposal) requested(cx, peer, header, body, named);
  else if (kind === Kind.grant) granted(cx, thread, peer, header);
  else if (kind === Kind.probe && flags & Flag.hurry) makeException(cx, peer);
  else if (kind === Kind.probe) probed(cx, peer, flags);
  else if (kind === Kind.drop) leave(cx, peer);
  if (taken && floor.overtaking) for (const stored of floor.overtaking) takeStored(cx, stored);
}

function acknowledged(cx: StepContext, peer: Peer, { acknowledgement, flags }: Header): void {
  const { state, effects } = cx;
  const thread = threadOf(state, peer);
  const { floor } = thread;
  const window = floor.held && peer.inAudience ? floor.window : undefined;
  if (window) slide(window, peer, acknowledgement);
  countAcknowledged(state, peer, acknowledgement);
  const latest = acknowledgement === peer.sent;
  if (!floor.held) {
    // The floor passed with the event, which is the latest only if nothing has come since.
    if (latest && floor.lead === peer.index && floor.window === 1) effects.rounds?.completed(thread.id, 0);
    return;
  }
  if (!peer.inAudience) return;
  if (latest) {
    peer.wants = (flags & Flag.wants) !== 0;
    floor.unacknowledged--;
  }
  if (floor.unacknowledged > 0 && !window) return;
  effects.rounds?.completed(thread.id, window?.inFlight.length ?? 0);
  wake(cx, thread);
}

function event(cx: StepContext, peer: Peer, { kind, flags, sequence }: Header, body: Reader, named?: Version): void {
  const { floor } = threadOf(cx.state, peer);
  const overtaking = !floor.held && floor.overtaking?.[0]?.peer === peer.index ? floor.overtaking.length : 0;
  const stored = overtaking + (cx.state.heldEvents?.filter((held) => held.peer === peer.index).length ?? 0);
  if (sequence <= peer.received + stored) return;
  if (sequence > peer.received + stored + 1) throw new Violation("an event out of sequence");
  const window = kind === Kind.streamed ? clampWindow(body.uint()) : 1;
  const version = versionOfEvent(cx, peer, flags, body, named);
  if (cx.program.regions) takeRegionEvent(cx, peer, flags, window, version, body);
  else takeEvent(cx, peer, flags, window, version, body);
}

function requested(cx: StepContext, peer: Peer, header: Header, body: Reader, named?: Version): void {
  const { kind, flags, acknowledgement } = header;
  const thread = threadOf(cx.state, peer);
  const { floor } = thread;
  if (!floor.held || !peer.inAudience || peer.request) return;
  // The holder stops, so that the request, made again after the last event in flight, follows the latest.
  if (floor.window) {
    floor.window.open = false;
    hurry(cx, thread, floor, peer);
  }
  if (acknowledgement !== peer.sent) return;
  const waited = body.uint();
  const version = versionOfEvent(cx, peer, flags, body, named);
  const proposal =
    kind === Kind.proposal
      ? { peer: peer.index, flags, window: 1, version, body: body.copy(body.remaining) }
      : undefined;
  peer.request = { waited, proposal };
  floor.requests++;
  wake(cx, thread);
}
