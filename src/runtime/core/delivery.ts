// The two indices of each pair of agents: what has been sent, what has been acknowledged, and what is owed.
import type { Writer } from "../bytes.js";
import { at } from "../program/program.js";
import { identityOf } from "./cast.js";
import type { StepContext } from "./effects.js";
import { writeIdentity } from "./late-roles.js";
import { FEW, placed } from "./lists.js";
import { Flag, Kind, writeHeader, writeOpening } from "./packages.js";
import { NONE, ROOT, type Peer, type State, type Thread } from "./state.js";

export function findPeer({ peers, peerIndex }: State, name: string): Peer | undefined {
  if (peerIndex) return peers[peerIndex.get(name) ?? peers.length];
  for (const peer of peers) if (peer.name === name) return peer;
  return undefined;
}

export function peerOf(state: State, name: string): Peer {
  return findPeer(state, name) ?? addPeer(state, name);
}

function addPeer(state: State, name: string): Peer {
  const peer: Peer = {
    index: state.peers.length,
    name,
    met: false,
    thread: ROOT,
    sent: 0,
    acknowledged: 0,
    received: 0,
    told: 0,
    inAudience: false,
    wants: false,
    request: undefined,
    flags: 0,
    window: 1,
    follows: false,
    heard: true,
    goneAt: undefined,
    broken: undefined,
    dropped: false,
    droppable: false,
    warned: false,
  };
  state.peers = placed(state.peers, peer.index, peer);
  if (state.peerIndex) state.peerIndex.set(name, peer.index);
  else if (peer.index === FEW) state.peerIndex = new Map(state.peers.map((one) => [one.name, one.index]));
  return peer;
}

export function threadOf({ threads }: State, peer: Peer): Thread {
  return at(threads, peer.thread);
}

/** The agent's role in the started protocol, or empty if it is not known. */
export function roleOf({ program, state }: StepContext, agent: string): string {
  const { role, protocol } = program.root.source;
  if (agent === state.settings.self) return role;
  const identity = identityOf(state, agent);
  return identity === NONE
    ? ""
    : (protocol.roles[program.late ? identity % protocol.roles.length : identity]?.name ?? "");
}

export function isOutOfReach({ broken, dropped }: Peer): boolean {
  return broken !== undefined || dropped;
}

export function setFlags(peer: Peer, wants: boolean, underDeadline: boolean): void {
  peer.flags = (wants ? Flag.wants : 0) | (underDeadline ? Flag.underDeadline : 0);
}

/** Starts a package, which acknowledges all that has been taken from the peer. */
export function begin({ state, effects }: StepContext, peer: Peer, kindAndFlags: number, sequence: number): Writer {
  peer.told = peer.received;
  return writeHeader(effects.begin(peer.index), kindAndFlags | peer.flags, state.tag, sequence, peer.received);
}

export function beginEvent(cx: StepContext, peer: Peer, kindAndFlags: number): Writer {
  if (peer.sent > 0 || peer.received > 0) return begin(cx, peer, kindAndFlags, peer.sent + 1);
  const writer = begin(cx, peer, kindAndFlags | Flag.opening, 1);
  const { name: protocol, fingerprint = "" } = cx.program.root.source.protocol;
  const { id, openedIn } = cx.state;
  writeOpening(writer, { id, protocol, fingerprint, openedIn }, roleOf(cx, peer.name));
  if (cx.program.late) for (const agent of [peer.name, cx.state.settings.self]) writeIdentity(writer, cx.state, agent);
  if (peer.version) peer.version = undefined;
  return writer;
}

/** Sends a package that is only a header. */
export function signal(cx: StepContext, peer: Peer, kind: number): void {
  begin(cx, peer, kind, peer.sent);
  cx.effects.commit(peer.index, kind === Kind.ack);
}

export function sayDropped(cx: StepContext, peer: Peer): void {
  const writer = begin(cx, peer, Kind.drop, peer.sent);
  if (cx.program.late) writeIdentity(writer, cx.state, peer.name);
  cx.effects.commit(peer.index, false);
}

/** A probe gives away no acknowledgement that is being held back. */
export function probe(cx: StepContext, peer: Peer, flags: number): void {
  const { state, effects } = cx;
  if (!state.backlog?.withholds) return signal(cx, peer, Kind.probe | flags);
  writeHeader(effects.begin(peer.index), Kind.probe | flags | peer.flags, state.tag, peer.sent, peer.told);
  effects.commit(peer.index, false);
}

/** Sends a package that acknowledges nothing, since a peer of the first release ignores it. */
export function inform({ state, effects }: StepContext, peer: Peer, kind: number, value?: number): void {
  const writer = writeHeader(effects.begin(peer.index), kind, state.tag, 0, 0);
  if (value !== undefined) writer.uint(value);
  effects.commit(peer.index, false);
}

/** An event to the peer has happened. */
export function countSent(cx: StepContext, peer: Peer): void {
  if (peer.sent++ === peer.acknowledged) cx.state.outstanding++;
  introduce(cx, peer);
}

/** An event of the peer's has been taken. It waits for the word, unless it has passed the floor. */
export function countReceived(cx: StepContext, peer: Peer, passed: boolean): void {
  const { state, effects } = cx;
  peer.received++;
  introduce(cx, peer);
  // A member that died owing the word would end the conversation, even if it were dropped.
  const urgent = !passed || state.phase !== "open" || (peer.warned && peer.index !== state.deadlineHub);
  if (!state.backlog?.withholds) effects.owe(peer.index, urgent);
}

export function countAcknowledged(state: State, peer: Peer, count: number): void {
  if (count === peer.sent && peer.acknowledged < count) state.outstanding--;
  peer.acknowledged = count;
}

export function acknowledge(cx: StepContext, peer: Peer): void {
  if (peer.told < peer.received && !cx.state.backlog?.withholds) signal(cx, peer, Kind.ack);
}

/** Has every acknowledgement that is owed leave in this instant. */
export function acknowledgeSoon({ state, effects }: StepContext): void {
  for (const peer of state.peers) if (peer.told < peer.received) effects.owe(peer.index, true);
}

/** Tells the peer what it must know of this agent once they have exchanged an event. */
function introduce(cx: StepContext, peer: Peer): void {
  const { program, state } = cx;
  if (program.takesStreams && peer.sent + peer.received === 1) inform(cx, peer, Kind.window, state.settings.window);
  // Any peer may come to probe this agent, and must know that its silence need not be the end. Its hub knows.
  if (!program.droppable || peer.warned || peer.index === state.deadlineHub) return;
  peer.warned = true;
  inform(cx, peer, Kind.droppable);
}

export function noteDeadline(state: State, peer: Peer, flags: number): void {
  state.deadlineHub = flags & Flag.underDeadline ? peer.index : NONE;
}
