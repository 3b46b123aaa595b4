// How an event is taken in a conversation with regions. An agent's first in a region waits for the keeper's welcome.
import { Violation, type Cause } from "../../abandonment.js";
import { Reader } from "../../bytes.js";
import { at } from "../../program/program.js";
import type { Version } from "../../version/version.js";
import { peerOf, threadOf } from "../delivery.js";
import type { StepContext } from "../effects.js";
import { blame, lose } from "../failures.js";
import { takeEvent } from "../floor.js";
import { writeIdentity } from "../late-roles.js";
import { EMPTY, NONE, type Peer, type State, type Thread } from "../state.js";
import { stopWithholding } from "../tasks.js";
import { away } from "../threads.js";
import { addMembership, takeEnding } from "./endings.js";
import { refuseEvent, stopHolding } from "./held-events.js";
import { isStopped, membershipsAround } from "./open.js";
import { readHead, RegionKind, tell } from "./packages.js";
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
  if (state.phase !== "open" && body.remaining > 0 && entries.length > 0) return refuseEvent(cx, peer, tooLate(state));
  if (ending) return takeEnding(cx, peer, flags, version, entries, ending, body);
  for (const { keeper, number } of entries) if (keeper === peer.name) addMembership(cx, thread, peer, number, "open");
  const [unknown] = unknownOf(state, thread, entries);
  const earlier = state.heldEvents?.find((event) => event.peer === peer.index);
  const keeper = earlier?.keeper ?? (unknown && peerOf(state, unknown.keeper).index);
  if (keeper === undefined) return takeInside(cx, peer, entries, flags, window, version, body);
  const event = { peer: peer.index, keeper, entries, flags, window, version, body: body.copy(body.remaining) };
  hold(cx, thread, event, earlier === undefined);
}

function tooLate({ settings }: State): Cause {
  return { reason: "ended", agent: settings.self, detail: "a message came after that" };
}

/** The entries of other keepers of which this agent is no member. */
function unknownOf(state: State, thread: Thread, entries: readonly NamedEntry[]): NamedEntry[] {
  const memberships = membershipsAround(state, thread);
  const isKnown = ({ keeper, number }: NamedEntry): boolean =>
    keeper === state.settings.self || memberships.some(({ entry }) => entry === number);
  return entries.filter((entry) => !isKnown(entry));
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
  const hasEnded = ({ entry, stage }: Membership): boolean =>
    stage !== "over" && !entries.some(({ number }) => number === entry);
  // Its keeper has gone on without it, and it has not seen what the mark would have told it.
  if (membershipsAround(state, thread).some(hasEnded))
    throw new Violation("it has missed the end of a region", "ended");
  takeEvent(cx, peer, flags, window, version, body);
  // The sender cannot answer a stop until it has this word.
  if (!isStopped(state, thread)) return;
  stopWithholding(cx);
  cx.effects.owe(peer.index, true);
}

function hold(cx: StepContext, thread: Thread, event: HeldEvent, asks: boolean): void {
  const { program, state } = cx;
  const keeper = at(state.peers, event.keeper);
  const waiting = state.heldEvents?.filter(({ peer }) => peer === event.peer).length ?? 0;
  if (waiting >= state.settings.window) throw new Violation("an event out of turn");
  state.heldEvents = [...(state.heldEvents ?? EMPTY), event];
  keeper.met = true;
  if (!thread.floor.held && thread.floor.lead === NONE) thread.floor = away(keeper.index, "waiting");
  if (keeper.broken) return lose(cx, keeper, keeper.broken, keeper.goneAt !== undefined);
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
  for (let event; state.phase !== "over" && (event = state.heldEvents?.find(isReady));) {
    const { entries, flags, window, version, body } = event;
    const peer = at(state.peers, event.peer);
    stopHolding(state, [event]);
    try {
      if (state.phase !== "open") refuseEvent(cx, peer, tooLate(state));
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
  const refused = state.heldEvents?.filter(isRefused) ?? EMPTY;
  for (const event of refused) {
    const sender = at(state.peers, event.peer);
    const thread = threadOf(state, sender);
    sender.dropped = true;
    if (!thread.floor.held && thread.floor.lead === sender.index) thread.floor = away(keeper.index, "waiting");
  }
  stopHolding(state, refused);
}
