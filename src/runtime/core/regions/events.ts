// How an event is taken in a conversation with regions: a first one waits for the keeper's welcome, and one can bring marks.
import { Violation, writeCause } from "../../abandonment.js";
import { Reader, Writer } from "../../bytes.js";
import { at } from "../../program/program.js";
import type { Version } from "../../version/version.js";
import { depthOf, frameAt, viewOf } from "../calls.js";
import { begin, countAcknowledged, peerOf, threadOf } from "../delivery.js";
import { wake, type StepContext } from "../effects.js";
import { blame, fault, faultAll } from "../failures.js";
import { taken, takeEvent } from "../floor.js";
import { meaningOf, received, sent, type Meaning } from "../interpreter.js";
import { writeIdentity } from "../late-roles.js";
import { outgoingOf } from "../outgoing.js";
import { Flag, Kind } from "../packages.js";
import { EMPTY, NONE, type Peer, type State, type Thread } from "../state.js";
import { stopWithholding } from "../tasks.js";
import { away, dismiss, peersIn } from "../threads.js";
import { leaveRegions, unwind } from "./crossing.js";
import { proposeAgain, takeChoice } from "./interrupts.js";
import { announce } from "./marks.js";
import { chooserOf, isStopped, membershipsAround, regionOf, setRegions, threadsAround } from "./open.js";
import { readHead, RegionKind, tell, type Ending } from "./packages.js";
import type { HeldEvent, Membership, NamedEntry } from "./state.js";

export function takeRegionEvent(
  cx: StepContext,
  peer: Peer,
  flags: number,
  window: number,
  version: Version | undefined,
  body: Reader,
): void {
  const { state } = cx;
  const { entries, ending } = readHead(body, peer.name, state.settings.self);
  const thread = threadOf(state, peer);
  if (state.phase !== "open" && body.remaining > 0 && entries.length > 0) return turnAway(cx, peer);
  if (ending) return takeEnding(cx, peer, flags, version, entries, ending, body);
  for (const { keeper, number } of entries) if (keeper === peer.name) addMembership(cx, thread, peer, number, "open");
  const [unknown] = unknownOf(state, thread, entries);
  const earlier = state.held?.find((event) => event.peer === peer.index);
  const keeper = earlier?.keeper ?? (unknown && peerOf(state, unknown.keeper).index);
  if (keeper === undefined) return takeInside(cx, peer, entries, flags, window, version, body);
  const event = { peer: peer.index, keeper, entries, flags, window, version, body: body.copy(body.remaining) };
  hold(cx, thread, event, earlier === undefined);
}

/** The event may be a late one of a dropped agent's, so only its sender is told. A keeper decides the rest. */
function turnAway(cx: StepContext, peer: Peer): void {
  const { self } = cx.state.settings;
  const cause = { reason: "ended", agent: self, detail: "a message came after that" } as const;
  writeCause(begin(cx, peer, Kind.abandon | Flag.alone, peer.sent), cause, self, peer.name);
  cx.effects.commit(peer.index, false);
}

/** The entries of other keepers of which this agent is no member. */
function unknownOf(state: State, thread: Thread, entries: readonly NamedEntry[]): NamedEntry[] {
  const memberships = membershipsAround(state, thread);
  const isKnown = ({ keeper, number }: NamedEntry): boolean =>
    keeper === state.settings.self || memberships.some(({ entry }) => entry === number);
  return entries.filter((entry) => !isKnown(entry));
}

export function addMembership(
  cx: StepContext,
  thread: Thread,
  keeper: Peer,
  entry: number,
  stage: Membership["stage"],
): void {
  if (membershipsAround(cx.state, thread).some((known) => known.entry === entry)) return;
  const { open = EMPTY, memberships = EMPTY } = thread.regions ?? {};
  setRegions(thread, open, [...memberships, { keeper: keeper.index, entry, stage }]);
  proposeAgain(cx, thread);
}

function takeInside(
  cx: StepContext,
  peer: Peer,
  entries: readonly NamedEntry[],
  flags: number,
  window: number,
  version: Version | undefined,
  body: Reader,
): void {
  const { state } = cx;
  const thread = threadOf(state, peer);
  const isOver = ({ entry, stage }: Membership): boolean =>
    stage !== "over" && !entries.some(({ number }) => number === entry);
  // Its keeper has gone on without it, and it has not seen what the mark would have told it.
  if (membershipsAround(state, thread).some(isOver)) throw new Violation("it has missed the end of a region", "ended");
  takeEvent(cx, peer, flags, window, version, body);
  // The sender cannot answer a stop until it has this word.
  if (!isStopped(state, thread)) return;
  stopWithholding(cx);
  cx.effects.owe(peer.index, true);
}

function hold(cx: StepContext, thread: Thread, event: HeldEvent, asks: boolean): void {
  const { program, state } = cx;
  const keeper = at(state.peers, event.keeper);
  const waiting = state.held?.filter(({ peer }) => peer === event.peer).length ?? 0;
  if (waiting >= state.settings.window) throw new Violation("an event out of turn");
  state.held = [...(state.held ?? EMPTY), event];
  keeper.met = true;
  if (!thread.floor.held && thread.floor.lead === NONE) thread.floor = away(keeper.index, "waiting");
  if (keeper.broken) return fault(cx, keeper, keeper.broken);
  if (!asks) return;
  const numbers = event.entries.flatMap((entry) => (entry.keeper === keeper.name ? [entry.number] : []));
  tell(
    cx,
    keeper,
    RegionKind.join,
    numbers,
    (writer) => program.late && writeIdentity(writer, state, state.settings.self),
  );
}

/** Takes the events that have waited only for a welcome that has now come. */
export function takeWelcomed(cx: StepContext): void {
  const { state } = cx;
  const isReady = ({ peer, entries }: HeldEvent): boolean =>
    unknownOf(state, threadOf(state, at(state.peers, peer)), entries).length === 0;
  for (let event; state.phase !== "over" && (event = state.held?.find(isReady));) {
    const { entries, flags, window, version, body } = event;
    const peer = at(state.peers, event.peer);
    discard(state, [event]);
    try {
      if (state.phase !== "open") turnAway(cx, peer);
      else takeInside(cx, peer, entries, flags, window, version, new Reader(body));
    } catch (error) {
      blame(cx, peer, error);
    }
  }
}

/** Their regions have ended without them, so their senders were dropped. This agent probes the keeper in their place. */
export function discardRefused({ state }: StepContext, keeper: Peer, numbers: readonly number[]): void {
  const isRefused = (event: HeldEvent): boolean =>
    event.keeper === keeper.index && event.entries.some(({ number }) => numbers.includes(number));
  const refused = state.held?.filter(isRefused) ?? EMPTY;
  for (const event of refused) {
    const sender = at(state.peers, event.peer);
    const thread = threadOf(state, sender);
    sender.dropped = true;
    if (!thread.floor.held && thread.floor.lead === sender.index) thread.floor = away(keeper.index, "waiting");
  }
  discard(state, refused);
}

function discard(state: State, events: readonly HeldEvent[]): void {
  const rest = state.held?.filter((event) => !events.includes(event));
  state.held = rest?.length ? rest : undefined;
}

/** The keeper has the only floor, and whatever was owed in the region is settled. */
function takeEnding(
  cx: StepContext,
  keeper: Peer,
  flags: number,
  version: Version | undefined,
  entries: readonly NamedEntry[],
  { entry, interrupted, won, marks }: Ending,
  body: Reader,
): void {
  const { program, state } = cx;
  const isEnded = (one: Membership): boolean => one.entry === entry && one.keeper === keeper.index;
  const thread = threadsAround(state, threadOf(state, keeper)).find(({ regions }) =>
    regions?.memberships.some(isEnded),
  );
  if (!thread?.regions) throw new Violation("the mark of a region of which it is no member");
  if (state.phase !== "open" && body.remaining > 0) throw new Violation("a message came after that", "ended");
  const { open, memberships } = thread.regions;
  setRegions(thread, open, memberships.slice(0, memberships.findIndex(isEnded)));
  for (const one of entries) if (one.keeper === keeper.name) addMembership(cx, thread, keeper, one.number, "open");
  for (const peer of peersIn(state, thread)) {
    countAcknowledged(state, peer, peer.sent);
    peer.reported &&= undefined;
  }
  dismiss(state, thread);

  const bodies = body.remaining > 0 ? [body] : marks.map(bodyOfMark);
  let scope = won !== undefined && state.phase === "open" ? win(cx, thread, won) : thread.top.scope;
  for (const [index, one] of bodies.entries()) {
    // An agent that only marks can still reach has finished without them.
    if (state.phase !== "open") break;
    const code = one.u32();
    const meaning =
      interrupted && index === 0 ? interruptBy(cx, thread, code) : meaningOf(program, thread, code, "receives");
    scope = received(cx, thread, meaning, keeper.name, version, one, 1, 0);
  }
  stopWithholding(cx);
  taken(cx, thread, keeper, flags, 1, state.phase === "open" && viewOf(program, thread.top).acts);
  wake(cx, thread);
  // The event, or this agent's own interrupt, can enter a region that it keeps.
  if (open !== thread.regions?.open) faultAll(cx, announce(cx, thread, { scope, before: open, sender: keeper }));
}

function bodyOfMark(code: number): Reader {
  const writer = new Writer(8);
  writer.u32(code);
  writer.uint(0);
  return new Reader(writer.copy());
}

/** Finds the call whose region the label interrupts, and ends all that is inside it. */
function interruptBy(cx: StepContext, thread: Thread, code: number): Meaning | undefined {
  for (let depth = depthOf(thread) - 1; depth >= 0; depth--) {
    const receive = at(cx.program.calls, frameAt(thread, depth).call).interrupts?.get(code);
    if (!receive) continue;
    unwind(cx, thread, depth);
    return { receive, depth };
  }
  unwind(cx, thread, depthOf(thread));
  return meaningOf(cx.program, thread, code, "interrupts");
}

/** This agent's proposed interrupt has happened. Gives the scope of its call. */
function win(cx: StepContext, thread: Thread, index: number): number {
  const region = thread.regions?.open[index];
  const chooser = region && chooserOf(cx.state, region);
  const outgoing = chooser && outgoingOf(cx, chooser);
  if (!region || !chooser || !outgoing) throw new Violation("it has taken an interrupt that was not proposed");
  takeChoice(chooser, outgoing);
  unwind(cx, thread, region.depth);
  leaveRegions(cx, thread, [regionOf(cx.program, chooser).number]);
  sent(cx, thread, outgoing, 1, true);
  return chooser.top.scope;
}
