// What a keeper sends when the run has entered or left regions: the event, the marks, and the welcome of its sender.
import { labelCode, mark } from "../../../machine/label.js";
import { Reader } from "../../bytes.js";
import { at } from "../../program/program.js";
import { beginEvent, isOutOfReach, peerOf, setFlags } from "../delivery.js";
import { wake, type LeftRegion, type StepContext } from "../effects.js";
import type { Delivery } from "../events.js";
import { Flag, Kind } from "../packages.js";
import { EMPTY, NONE, type Peer, type Thread } from "../state.js";
import { commit, dismiss, held } from "../threads.js";
import { nameVersion } from "../versions.js";
import { beginFailure, countIn, goOnWithout, isSpare, regionGuarding, welcome } from "./keeper.js";
import { chooserOf, keptAround, membershipsAround, namedEntries, regionOf, type Kept } from "./open.js";
import { writeHead, type Ending } from "./packages.js";
import type { NamedEntry, OpenRegion } from "./state.js";

/** The event, or the join, by which the run has come to where it is. */
export interface Occasion {
  /** Of the call in which it happened. */
  readonly scope: number;
  /** The thread's open regions until then. */
  readonly before: readonly OpenRegion[] | undefined;
  /** Of this agent's own event. They have yet to be sent. */
  readonly deliveries?: readonly Delivery[];
  /** Of another's event. */
  readonly sender?: Peer;
  /** Its sender has nothing to do next. */
  readonly passed?: boolean;
  readonly interrupted?: boolean;
  /** The `index` of the sender's proposal. */
  readonly won?: number;
}

/** The entries that an event of this agent's names to the peer, which is counted into those that this agent keeps. */
export function entriesFor(cx: StepContext, thread: Thread, peer: Peer): NamedEntry[] {
  const { state } = cx;
  const kept = keptAround(state, thread);
  for (const region of kept) countIn(cx, thread, region, peer);
  return [...namedEntries(state, membershipsAround(state, thread)), ...ownEntries(cx, kept, peer)];
}

function ownEntries({ state }: StepContext, kept: readonly Kept[], { index }: Peer): NamedEntry[] {
  const keeper = state.settings.self;
  return kept.flatMap(({ entry }) => (entry.members.has(index) ? [{ keeper, number: entry.number }] : []));
}

/** Gives the peers that the run cannot go on without and that are out of reach, for the caller to deal with. */
export function announce(cx: StepContext, thread: Thread, occasion: Occasion): Peer[] {
  const { state } = cx;
  const { sender, deliveries = EMPTY, passed = false } = occasion;
  const left = cx.left ?? EMPTY;
  cx.left = undefined;
  const recipients = new Map<Peer, Delivery>();
  for (const delivery of deliveries) for (const agent of delivery.to) recipients.set(peerOf(state, agent), delivery);
  const kept = keptAround(state, thread);
  const isNew = countParties(cx, thread, kept, sender ? [sender] : [...recipients.keys()], occasion);
  // Members of an inner region are members of those around it.
  const members = Array.from(left.at(-1)?.entry.members ?? EMPTY, (index) => at(state.peers, index));
  if (sender && left.length === 0) {
    const own = kept.filter(({ entry }) => entry.members.has(sender.index));
    if (isNew) welcome(cx, sender, own);
    return [];
  }

  dismiss(state, thread);
  const bystanders = members.filter((peer) => !recipients.has(peer) && !peer.dropped && !peer.over);
  const audience = [...recipients.keys(), ...bystanders];
  // The next event must not overtake a mark, so the floor stays here until all have acknowledged.
  const passes = passed && left.length === 0;
  for (const peer of audience) {
    const delivery = recipients.get(peer);
    const party = delivery !== undefined || peer === sender;
    peer.met = true;
    if (!isOutOfReach(peer)) send(cx, thread, peer, delivery, passes, kept, marksFor(left, peer, party, occasion));
    if (!delivery) peer.mark = peer.sent + 1;
  }
  const floor = thread.floor.held ? thread.floor : held();
  const indices = audience.map(({ index }) => index);
  if (indices.length > 0) commit(cx, thread, floor, indices, passes);
  else thread.floor = floor;
  // A sender that is to go on is needed as much as a recipient.
  if (sender?.inAudience) sender.wants = !passed;
  wake(cx, thread);
  // A member whose part is over gets no mark, but relays for those who wait behind it, and may come to probe here.
  for (const peer of members) peer.follows ||= peer.over === true;
  settleFailures(cx, left, bystanders);
  const needed = [...recipients.keys(), ...(sender && !passed ? [sender] : [])];
  return needed.filter(isOutOfReach);
}

/** Says whether any of them is a new member of anything. */
function countParties(
  cx: StepContext,
  thread: Thread,
  kept: readonly Kept[],
  parties: readonly Peer[],
  { before, scope }: Occasion,
): boolean {
  let isNew = false;
  for (const region of kept) {
    const chooser = chooserOf(cx.state, region);
    // The event before a call can involve agents that are not in the call.
    const begins = chooser.top.scope > scope && !before?.includes(region);
    const { roles } = regionOf(cx.program, chooser);
    const players = begins ? new Set(roles.flatMap((slot) => chooser.top.names[slot] ?? EMPTY)) : undefined;
    for (const peer of parties)
      if (!players || players.has(peer.name)) isNew = countIn(cx, thread, region, peer) || isNew;
  }
  return isNew;
}

/** What a member is told of the regions that are over. `along` is the mark that goes with its part of the event. */
interface Marks {
  readonly ending: Ending;
  readonly along: string | undefined;
}

function marksFor(left: readonly LeftRegion[], peer: Peer, party: boolean, occasion: Occasion): Marks | undefined {
  const own = left.filter(({ entry }) => entry.members.has(peer.index));
  const outermost = own.at(-1);
  if (!outermost) return undefined;
  const byCall = new Map<number, { protocol: string; numbers: number[] }>();
  for (const { scope, region } of own)
    if (region && !byCall.get(scope)?.numbers.push(region.number))
      byCall.set(scope, { protocol: region.protocol, numbers: [region.number] });
  const interrupted = occasion.interrupted === true && byCall.has(occasion.scope);
  const texts = new Map(
    Array.from(byCall, ([scope, { protocol, numbers }]) => [
      scope,
      mark(protocol, numbers, interrupted && scope === occasion.scope),
    ]),
  );
  const won = peer === occasion.sender ? occasion.won : undefined;
  // A party to a call's last event knows from the event whether the call is over.
  const marks = party ? EMPTY : Array.from(texts.values(), (text) => labelCode(text));
  return { ending: { entry: outermost.entry.number, interrupted, won, marks }, along: texts.get(occasion.scope) };
}

function send(
  cx: StepContext,
  thread: Thread,
  peer: Peer,
  delivery: Delivery | undefined,
  passes: boolean,
  kept: readonly Kept[],
  marks: Marks | undefined,
): void {
  const { state } = cx;
  // Only a party to the event can be in the region of another keeper that the event enters.
  const others = delivery ? namedEntries(state, membershipsAround(state, thread)) : EMPTY;
  const entries = [...others, ...ownEntries(cx, kept, peer)];
  setFlags(peer, false, thread.deadlineThread !== NONE);
  const writer = beginEvent(cx, peer, Kind.event | (passes ? Flag.pass : 0));
  nameVersion(cx, peer, writer);
  writeHead(writer, { entries, ending: marks?.ending }, state.settings.self, peer.name);
  if (delivery) {
    const head = new Reader(delivery.head);
    const code = head.u32();
    writer.u32(marks?.along === undefined ? code : labelCode(marks.along, code));
    writer.raw(delivery.head.subarray(-head.remaining));
    writer.raw(delivery.payload);
  }
  cx.effects.commit(peer.index, false);
}

/** A failure that its region did not live to handle passes to one around it. So does that of a member which gets no mark. */
function settleFailures(cx: StepContext, left: readonly LeftRegion[], bystanders: readonly Peer[]): void {
  const { state } = cx;
  const settle = (peer: Peer, heardIn?: number): void => {
    if (!peer.broken) return;
    const region = regionGuarding(state, peer);
    if (region) beginFailure(cx, region, peer, peer.broken, heardIn);
    else if (isSpare(state, peer)) goOnWithout(cx, peer, peer.broken);
  };
  for (const { entry, scope } of left) for (const index of entry.failures) settle(at(state.peers, index), scope);
  for (const peer of bystanders) settle(peer);
}
