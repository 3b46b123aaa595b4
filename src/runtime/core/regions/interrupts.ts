// How a chosen interrupt comes to happen: it goes to the keeper, which stops the region and then takes it.
import { Violation } from "../../abandonment.js";
import { Reader } from "../../bytes.js";
import { at } from "../../program/program.js";
import type { Version } from "../../version/version.js";
import { actsAt, viewOf } from "../calls.js";
import { begin, peerOf, threadOf } from "../delivery.js";
import { wake, type StepContext } from "../effects.js";
import { loneDelivery, readPayload, readTold } from "../events.js";
import { blame, faultAll, reaches } from "../failures.js";
import { received, sent, traced, type Outgoing } from "../interpreter.js";
import { agentsOf } from "../names.js";
import { confirmedOutgoing, passes } from "../outgoing.js";
import { Flag, Kind } from "../packages.js";
import { chosenPrompt } from "../prompts.js";
import { EMPTY, type Peer, type Thread } from "../state.js";
import { countSolo, dismiss, held, originOf } from "../threads.js";
import { checkVersion, nameVersion, versionOfEvent } from "../versions.js";
import { leaveRegions, unwind } from "./crossing.js";
import { drop, stop } from "./keeper.js";
import { announce } from "./marks.js";
import {
  chooserOf,
  isFloorOutside,
  isKept,
  keptAround,
  membershipsAround,
  namedEntries,
  regionOf,
  type Kept,
} from "./open.js";
import { readHead, writeHead } from "./packages.js";
import type { OpenRegion, Proposal } from "./state.js";

/** Does what can be done about the interrupts of the chooser's region. */
export function useChooser(cx: StepContext, chooser: Thread): void {
  const { state } = cx;
  const thread = at(state.threads, chooser.parent);
  const open = thread.regions?.open ?? EMPTY;
  const index = open.findIndex((one) => one.chooser === chooser.id);
  const region = at(open, index);
  if (!isKept(region)) return propose(cx, thread, region, index);
  const { entry } = region;
  if (!entry.unanswered && chosenPrompt(chooser)) stop(cx, region);
  for (const peer of entry.unanswered ?? EMPTY) reaches(cx, at(state.peers, peer));
  if (state.threads[chooser.id] !== chooser) return;
  // The event that entered, and its marks, can be for agents that are no members and so have answered no stop.
  const { floor } = thread;
  if (floor.held ? floor.unacknowledged > 0 || floor.pausedUntil !== undefined : isFloorOutside(thread)) return;
  // The stop of a region around it prevails, and ends this one too.
  const outermost = keptAround(state, thread).find((one) => one.entry.unanswered);
  if (outermost !== region || entry.unanswered?.size !== 0) return;
  if (entry.proposal) takeProposal(cx, thread, region, entry.proposal);
  else sendInterrupt(cx, thread, region);
}

/** It names the entries that this agent knows, so that it cannot end a later one. */
function propose(cx: StepContext, thread: Thread, region: OpenRegion, index: number): void {
  const { program, state, effects } = cx;
  const chooser = chooserOf(state, region);
  const outgoing = region.proposed ? undefined : confirmedOutgoing(cx, chooser);
  const only = loneDelivery(outgoing?.deliveries ?? EMPTY);
  if (!outgoing || !only) return;
  const keeper = peerOf(state, at(only.to, 0));
  const memberships = membershipsAround(state, thread).filter((one) => one.keeper === keeper.index);
  if (memberships.length === 0) return;
  region.proposed = true;
  const { number } = regionOf(program, chooser);
  const writer = begin(
    cx,
    keeper,
    Kind.proposal | (actsAt(program, thread, outgoing.move.to, region.depth) ? 0 : Flag.pass),
    keeper.sent,
  );
  writer.uint(index);
  nameVersion(cx, keeper, writer);
  writeHead(writer, { entries: namedEntries(state, memberships) }, state.settings.self, keeper.name);
  writer.uint(number);
  writer.raw(only.head);
  writer.raw(only.payload);
  effects.commit(keeper.index, false);
  const { name: protocol } = outgoing.move.to.machine.source.protocol;
  effects.trace?.({ ...originOf(state, thread), type: "proposed", event: traced(outgoing), protocol, region: number });
}

/** An interrupter may have proposed before it was told of the entry, so it does so again. */
export function proposeAgain(cx: StepContext, thread: Thread): void {
  for (const region of thread.regions?.open ?? EMPTY) region.proposed = false;
  wakeChoosers(cx, thread);
}

export function wakeChoosers(cx: StepContext, thread: Thread): void {
  for (const region of thread.regions?.open ?? EMPTY) wake(cx, chooserOf(cx.state, region));
}

/** At the keeper. The first interrupt to come is the one that happens, and the others learn from the mark that they have lost. */
export function proposedInterrupt(cx: StepContext, peer: Peer, flags: number, body: Reader, named?: Version): void {
  const { program, state } = cx;
  const index = body.uint();
  const version = versionOfEvent(cx, peer, flags, body, named);
  const { entries } = readHead(body, peer.name, state.settings.self);
  const number = body.uint();
  const event = body.copy(body.remaining);
  const reader = new Reader(event);
  const code = reader.u32();
  for (const region of keptAround(state, threadOf(state, peer))) {
    const { entry } = region;
    const { top } = chooserOf(state, region);
    const view = viewOf(program, top);
    const receive = view.region?.number === number ? view.receives?.get(code) : undefined;
    if (!receive || entry.unanswered || !entries.some((one) => one.number === entry.number)) continue;
    // A stop is never lifted, so the event must be known to be sound first.
    if (version) checkVersion(program, version);
    const known = receive.from && top.names[receive.from.slot];
    if (!entry.members.has(peer.index) || (receive.from?.role && known && known[0] !== peer.name))
      throw new Violation("an interrupt from an agent that may not send it");
    readTold(receive, reader);
    if (receive.message) readPayload(receive.message, version, reader);
    entry.proposal = { peer: peer.index, index, passed: (flags & Flag.pass) !== 0, version, body: event };
    return stop(cx, region);
  }
}

function takeProposal(cx: StepContext, thread: Thread, region: Kept, proposal: Proposal): void {
  const { program, state } = cx;
  const { index: won, passed, version } = proposal;
  const sender = at(state.peers, proposal.peer);
  const body = new Reader(proposal.body);
  const receive = viewOf(program, chooserOf(state, region).top).receives?.get(body.u32());
  const before = beginInterrupt(cx, thread, region, sender.name);
  try {
    const meaning = receive && { receive, depth: region.depth };
    const scope = received(cx, thread, meaning, sender.name, version, body, 1, 0);
    faultAll(cx, announce(cx, thread, { scope, before, sender, passed, interrupted: true, won }));
  } catch (error) {
    blame(cx, sender, error);
  }
}

function sendInterrupt(cx: StepContext, thread: Thread, region: Kept): void {
  const { state } = cx;
  const { entry } = region;
  const chooser = chooserOf(state, region);
  const outgoing = confirmedOutgoing(cx, chooser);
  if (!outgoing) return;
  const { failed, to } = outgoing.move;
  const dropped = new Set(failed && agentsOf(failed, to.machine, chooser.top.names));
  for (const agent of dropped) drop(cx, peerOf(state, agent));
  entry.failures = entry.failures.filter((peer) => !dropped.has(at(state.peers, peer).name));
  takeChoice(chooser, outgoing);
  beginInterrupt(cx, thread, region, state.settings.self);
  sendAcross(cx, thread, outgoing, true);
}

/** Keeps the chosen interrupt from losing with the others when its region ends. */
export function takeChoice(chooser: Thread, { prompt }: Outgoing): void {
  chooser.prompts = chooser.prompts.filter((other) => other !== prompt);
}

/** Ends the region and all that is in it, and gives the regions that stay open. The keeper has the only floor. */
function beginInterrupt(cx: StepContext, thread: Thread, region: Kept, sender: string): readonly OpenRegion[] {
  const { program, state } = cx;
  const { number } = regionOf(program, chooserOf(state, region));
  const entry = region.entry.number;
  cx.effects.trace?.({ ...originOf(state, thread), type: "interrupting", entry, region: number, sender });
  unwind(cx, thread, region.depth);
  leaveRegions(cx, thread, [number]);
  const floor = held();
  // Interrupts that reach nobody can go round as fast as any other such event.
  if (thread.floor.held) floor.solo = thread.floor.solo;
  countSolo(cx, (thread.floor = floor));
  return thread.regions?.open ?? EMPTY;
}

/** Sends an event that may enter or leave regions. What its packages say depends on that, so the agent moves first. */
export function sendAcross(cx: StepContext, thread: Thread, outgoing: Outgoing, interrupted = false): void {
  const { regions, top } = thread;
  const { deliveries } = outgoing;
  const passed = passes(cx, thread, outgoing);
  dismiss(cx.state, thread);
  cx.effects.rounds?.completed(thread.id, 0);
  sent(cx, thread, outgoing, 1, false);
  if (cx.state.phase === "over") return;
  faultAll(cx, announce(cx, thread, { scope: top.scope, before: regions?.open, deliveries, passed, interrupted }));
}
