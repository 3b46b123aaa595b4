// The floor: who sends the next event, how the others ask for it, and how it is granted.
import { Violation } from "../abandonment.js";
import { Reader } from "../bytes.js";
import { at } from "../program/program.js";
import type { Version } from "../version/version.js";
import { viewOf } from "./calls.js";
import { isDeferred } from "./deferred.js";
import {
  begin,
  beginEvent,
  countReceived,
  isOutOfReach,
  noteDeadline,
  peerOf,
  probe,
  setFlags,
  signal,
  threadOf,
} from "./delivery.js";
import { wake, type StepContext } from "./effects.js";
import { loneDelivery, type Delivery } from "./events.js";
import { blame, faultAll, reaches } from "./failures.js";
import { meaningOf, received, sent, traced, type Outgoing } from "./interpreter.js";
import { confirmedOutgoing, outgoingOf, passes } from "./outgoing.js";
import { Flag, Kind, type Header } from "./packages.js";
import { chosenPrompt, firstMove, hasDueTimer } from "./prompts.js";
import { sendAcross, useChooser, wakeChoosers } from "./regions/interrupts.js";
import { announce, entriesFor } from "./regions/marks.js";
import { crossesAt, isFloorOutside, isInRegion, isStopped } from "./regions/open.js";
import { writeHead } from "./regions/packages.js";
import { beginSplit, endBranch } from "./split.js";
import { EMPTY, NONE, type Away, type Held, type Peer, type StoredEvent, type Thread } from "./state.js";
import { away, commit, countSolo, dismiss, held, originOf } from "./threads.js";
import { nameVersion } from "./versions.js";
import { addToWindow, hasRoom, isForAudience, newWindow } from "./window.js";

/** A larger event is not sent on the chance that it wins. */
const MAX_PROPOSAL = 1024;

/** Does what the floor allows of what the thread intends. */
export function useFloor(cx: StepContext, thread: Thread): void {
  const { program, state } = cx;
  const { floor } = thread;
  if (thread.split || state.phase === "over" || state.threads[thread.id] !== thread) return;
  const view = viewOf(program, thread.top);
  if (view.region) return useChooser(cx, thread);
  if (program.regions) {
    if (!floor.held && floor.stage === "may ask" && isFloorOutside(thread)) request(cx, thread, floor);
    // An interrupt may have been waiting for the floor, an acknowledgement or the end of a pause.
    if (isStopped(state, thread)) return wakeChoosers(cx, thread);
  }
  // Whatever requests stand at a split or a join are meant for what follows it.
  const structural = state.phase === "open" && (view.split !== undefined || view.end !== undefined);
  if (!floor.held) {
    if (floor.stage === "may ask" && (structural || chosenPrompt(thread))) request(cx, thread, floor);
  } else if (floor.unacknowledged > 0) {
    const outgoing = floor.window && hasRoom(floor.window) ? outgoingOf(cx, thread) : undefined;
    const follows = outgoing && isOneSend(outgoing) && isForAudience(state, floor, outgoing.deliveries);
    if (follows && !crosses(cx, thread, outgoing)) send(cx, thread, floor, outgoing);
    else if (hasDueTimer(cx, thread)) hurry(cx, thread, floor);
  } else if (floor.pausedUntil !== undefined || floor.arbitrating) return;
  else if (structural) {
    cx.effects.rounds?.completed(thread.id, 0);
    if (view.split) beginSplit(cx, thread, view, view.split);
    else endBranch(cx, thread, view.end?.outcome);
  } else if (floor.requests > 0 && !timerGoesFirst(cx, thread, floor) && !holdsGrantBack(cx, floor))
    arbitrate(cx, thread, floor);
  else {
    const outgoing = confirmedOutgoing(cx, thread);
    if (outgoing) send(cx, thread, floor, outgoing);
  }
}

/**
 * An agent with a store may acknowledge days late, with a request that would then beat a timer long due.
 * A request that has already had to wait still goes first, so a timer starves nobody.
 */
function timerGoesFirst(cx: StepContext, thread: Thread, floor: Held): boolean {
  const chosen = cx.state.patience > 0 ? chosenPrompt(thread) : undefined;
  return chosen !== undefined && !!firstMove(cx, chosen).after && requestsOf(cx, floor)[0]?.request?.waited === 0;
}

/** A mark acknowledges the event that left a region, so a keeper with slow observers holds its sender back here. */
function holdsGrantBack(cx: StepContext, floor: Held): boolean {
  return cx.state.backlog?.withholds !== undefined && requestsOf(cx, floor).every(({ mark, sent }) => mark === sent);
}

/** Asks the audience for the acknowledgements that it may be holding back. A request brings its sender's along. */
export function hurry(cx: StepContext, thread: Thread, floor: Held, requester?: Peer): void {
  // A member that is slow under a deadline is dropped in time.
  if (floor.hurried || thread.deadlineThread !== NONE) return;
  floor.hurried = true;
  for (const index of floor.audience) {
    const peer = at(cx.state.peers, index);
    if (peer !== requester && peer.acknowledged < peer.sent) probe(cx, peer, Flag.hurry);
  }
}

/** Only such an event can be streamed, or follow one that is in flight. A notice counts as a second send. */
function isOneSend({ move }: Outgoing): boolean {
  return !move.noticeLabel && move.acts.reduce((count, { kind }) => count + Number(kind === "send"), 0) === 1;
}

function crosses({ program }: StepContext, thread: Thread, { move }: Outgoing): boolean {
  return program.regions && crossesAt(program, thread, move.to);
}

function send(cx: StepContext, thread: Thread, floor: Held, outgoing: Outgoing): void {
  const { program, state, effects } = cx;
  const { deliveries } = outgoing;
  const first = deliveries[0];
  if (!first) return sendToNobody(cx, thread, floor, outgoing);
  if (crosses(cx, thread, outgoing) && state.deadlineHub === NONE) return sendAcross(cx, thread, outgoing);
  // In a region the event happens first, since the failure of a recipient need not be the end.
  const inRegion = program.regions && isInRegion(state, thread);
  const recipients = recipientsReached(cx, deliveries, inRegion);
  if (!recipients) return;
  const lead = at(recipients, 0);
  const earlier = floor.unacknowledged > 0 ? floor.window : undefined;
  dismiss(state, thread);
  if (lead === state.deadlineHub) {
    thread.floor = away(lead, "proposed");
    return propose(cx, thread, Kind.event, at(state.peers, lead), outgoing, first);
  }

  const passed = passes(cx, thread, outgoing);
  const streams = first.send?.message.stream === true && !passed && isOneSend(outgoing);
  const window = earlier ?? (streams ? newWindow(state, recipients) : undefined);
  const size = streams && window ? window.size : 1;
  let index = 0;
  for (const { to, head, payload } of deliveries) {
    for (let count = to.length; count > 0; count--) {
      const peer = at(state.peers, at(recipients, index++));
      const entries = program.regions ? entriesFor(cx, thread, peer) : undefined;
      if (inRegion && isOutOfReach(peer)) continue;
      setFlags(peer, false, thread.deadlineThread !== NONE);
      const writer = beginEvent(cx, peer, size > 1 ? Kind.streamed : Kind.event | (passed ? Flag.pass : 0));
      if (size > 1) writer.uint(size);
      nameVersion(cx, peer, writer);
      if (entries) writeHead(writer, { entries }, state.settings.self, peer.name);
      writer.raw(head);
      writer.raw(payload);
      effects.commit(peer.index, false);
    }
  }
  if (window) {
    addToWindow(window, recipients.length, first.head.length + first.payload.length);
    window.open = streams;
    floor.window = window;
  }
  if (!earlier) effects.rounds?.completed(thread.id, 0);
  commit(cx, thread, floor, recipients, passed);
  sent(cx, thread, outgoing, size, false);
  if (inRegion) faultAll(cx, recipients.map((one) => at(state.peers, one)).filter(isOutOfReach));
}

/** Undefined if one of them cannot be reached, unless the event is to happen `regardless`. */
function recipientsReached(
  cx: StepContext,
  deliveries: readonly Delivery[],
  regardless: boolean,
): readonly number[] | undefined {
  const { state } = cx;
  const lone = loneDelivery(deliveries);
  const recipients = lone
    ? [peerOf(state, at(lone.to, 0)).index]
    : deliveries.flatMap(({ to }) => to.map((agent) => peerOf(state, agent).index));
  for (const index of recipients) at(state.peers, index).met = true;
  if (!regardless) for (const index of recipients) if (!reaches(cx, at(state.peers, index))) return undefined;
  return recipients;
}

function sendToNobody(cx: StepContext, thread: Thread, floor: Held, outgoing: Outgoing): void {
  dismiss(cx.state, thread);
  thread.waited = 0;
  countSolo(cx, floor);
  const { regions, top } = thread;
  cx.effects.rounds?.completed(thread.id, 0);
  sent(cx, thread, outgoing, 1, false);
  cx.effects.rounds?.completed(thread.id, 0);
  if (cx.left) announce(cx, thread, { scope: top.scope, before: regions?.open });
}

export function endPause(cx: StepContext, thread: Thread, floor: Held): void {
  floor.solo = 0;
  floor.pausedUntil = undefined;
  wake(cx, thread);
}

function request(cx: StepContext, thread: Thread, floor: Away): void {
  const holder = at(cx.state.peers, floor.lead);
  floor.stage = "waiting";
  // A holder leaves in good order only after a grant, so the winner's event is on its way.
  if (holder.goneAt !== undefined || !reaches(cx, holder)) return;
  // A proposal could race a stop, or be overtaken by a mark.
  const outgoing = cx.program.regions ? undefined : outgoingOf(cx, thread);
  const only = loneDelivery(outgoing?.deliveries ?? EMPTY);
  if (outgoing && only?.to[0] === holder.name && only.head.length + only.payload.length <= MAX_PROPOSAL) {
    floor.stage = "proposed";
    return propose(cx, thread, Kind.proposal, holder, outgoing, only);
  }
  begin(cx, holder, Kind.request | (isFloorOutside(thread) ? Flag.wants : 0), holder.sent).uint(thread.waited);
  cx.effects.commit(holder.index, false);
}

function propose(cx: StepContext, thread: Thread, kind: number, peer: Peer, outgoing: Outgoing, only: Delivery): void {
  const writer = begin(cx, peer, kind | (passes(cx, thread, outgoing) ? Flag.pass : 0), peer.sent + 1);
  if (kind === Kind.proposal) writer.uint(thread.waited);
  nameVersion(cx, peer, writer);
  if (cx.program.regions)
    writeHead(writer, { entries: entriesFor(cx, thread, peer) }, cx.state.settings.self, peer.name);
  writer.raw(only.head);
  writer.raw(only.payload);
  cx.effects.commit(peer.index, false);
  cx.effects.trace?.({ ...originOf(cx.state, thread), type: "proposed", event: traced(outgoing) });
}

/** The peer has taken the proposal. */
export function proposalTaken(cx: StepContext, thread: Thread, peer: Peer, flags: number): void {
  const outgoing = outgoingOf(cx, thread);
  if (!outgoing) return;
  noteDeadline(cx.state, peer, flags);
  cx.effects.rounds?.completed(thread.id, 0);
  commit(cx, thread, held(), [peer.index], passes(cx, thread, outgoing));
  sent(cx, thread, outgoing, 1, true);
}

/** The longest wait goes first, and the holder after all who ask, so that nobody starves. */
function requestsOf({ state }: StepContext, { audience }: Held): Peer[] {
  const asking = audience.map((index) => at(state.peers, index)).filter((peer) => peer.request);
  return asking.sort((a, b) => (b.request?.waited ?? 0) - (a.request?.waited ?? 0));
}

function arbitrate(cx: StepContext, thread: Thread, floor: Held): void {
  const { grant: hook } = viewOf(cx.program, thread.top).machine.hooks;
  const playing = cx.state.part === "playing" && !isDeferred(cx.state, thread.top.scope);
  if (floor.requests === 1 || !cx.program.has[hook] || !playing) return grant(cx, thread, floor, undefined);
  floor.arbitrating = true;
  const requests = requestsOf(cx, floor).map((peer) => ({ from: peer.name, waited: peer.request?.waited ?? 0 }));
  cx.effects.arbitrate(thread.id, hook, thread.top.scope, requests);
}

export function grant(cx: StepContext, thread: Thread, floor: Held, chosen: string | undefined): void {
  const asking = requestsOf(cx, floor);
  const winner = asking.find(({ name }) => name === chosen) ?? asking[0];
  floor.arbitrating = false;
  if (!winner || !reaches(cx, winner)) return;
  const proposal = winner.request?.proposal;
  dismiss(cx.state, thread);
  winner.follows = false;
  thread.floor = away(winner.index, "waiting");
  if (proposal) return takeStored(cx, proposal);
  setFlags(winner, false, thread.deadlineThread !== NONE);
  signal(cx, winner, Kind.grant);
}

export function granted(cx: StepContext, thread: Thread, peer: Peer, header: Header): void {
  const { floor } = thread;
  const { flags, sequence, acknowledgement } = header;
  const repeated = peer.follows || sequence < peer.received || acknowledgement < peer.sent;
  if (repeated) return;
  const asked = !floor.held && floor.lead === peer.index && floor.stage === "waiting";
  // A mark voids a request, and can overtake its grant.
  if (!asked && cx.program.regions) return;
  if (!asked) throw new Violation("a grant that was not asked for");
  noteDeadline(cx.state, peer, flags);
  peer.follows = true;
  thread.floor = held();
  cx.effects.rounds?.completed(thread.id, 0);
  wake(cx, thread);
}

/** Takes the peer's event. `window` is 1 unless it is streamed. */
export function takeEvent(
  cx: StepContext,
  peer: Peer,
  flags: number,
  window: number,
  version: Version | undefined,
  body: Reader,
): void {
  const { program, state } = cx;
  if (state.phase !== "open") throw new Violation("a message came after that", "ended");
  const thread = threadOf(state, peer);
  const { floor } = thread;
  if (floor.held) throw new Violation("an event out of turn");
  if (floor.stage === "proposed" && floor.lead !== peer.index) {
    const overtaking = (floor.overtaking ??= []);
    const last = overtaking.at(-1);
    if (last && (last.peer !== peer.index || overtaking.length >= Math.min(last.window, state.settings.window)))
      throw new Violation("an event out of turn");
    return void overtaking.push({ peer: peer.index, flags, window, version, body: body.copy(body.remaining) });
  }
  const ready = chosenPrompt(thread) !== undefined || viewOf(program, thread.top).split !== undefined;
  const before = thread.regions?.open;
  const meaning = meaningOf(program, thread, body.u32(), "receives");
  const inFlight = floor.lead === peer.index ? floor.window - 1 : 0;
  const scope = received(cx, thread, meaning, peer.name, version, body, window, inFlight);
  const wants = viewOf(program, thread.top).acts;
  thread.waited = wants ? thread.waited + Number(ready) : 0;
  taken(cx, thread, peer, flags, window, wants);
  if (before !== thread.regions?.open)
    faultAll(cx, announce(cx, thread, { scope, before, sender: peer, passed: (flags & Flag.pass) !== 0 }));
}

/** The peer's event has happened. `wants`: this agent has something to do next. */
export function taken(
  cx: StepContext,
  thread: Thread,
  peer: Peer,
  flags: number,
  window: number,
  wants: boolean,
): void {
  const passed = (flags & Flag.pass) !== 0;
  setFlags(peer, wants, thread.deadlineThread !== NONE);
  noteDeadline(cx.state, peer, flags);
  peer.follows = passed;
  thread.floor = passed ? held() : away(peer.index, "may ask", window);
  countReceived(cx, peer, passed);
}

export function takeStored(cx: StepContext, { peer: index, flags, window, version, body }: StoredEvent): void {
  const peer = at(cx.state.peers, index);
  try {
    if (cx.state.phase !== "over" && !peer.dropped) takeEvent(cx, peer, flags, window, version, new Reader(body));
  } catch (error) {
    blame(cx, peer, error);
  }
}
