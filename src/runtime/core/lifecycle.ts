// How an agent's part ends: in a final, early, dropped or abandoned.
import { earlyEndings } from "../../machine/early-ending.js";
import { DROPPED } from "../../machine/ending.js";
import { writeCause, type Cause } from "../abandonment.js";
import { at } from "../program/program.js";
import { depthOf, leaveCall, mayBeComplete, viewOf } from "./calls.js";
import { acknowledgeSoon, begin, roleOf, setFlags } from "./delivery.js";
import { retime, type StepContext } from "./effects.js";
import { Flag, Kind } from "./packages.js";
import { stopPrompts } from "./prompts.js";
import { decidersOf, sayOver } from "./regions/member.js";
import { NONE, ROOT, type Peer, type State, type Thread } from "./state.js";
import { giveUpTask, limitTasks, stopWithholding } from "./tasks.js";
import { away, dismiss, stopThread } from "./threads.js";

/** For how many milliseconds each task is waited for once the application has cut the conversation short. */
const GRACE = 1000;

export function rootOf({ threads }: State): Thread {
  return at(threads, ROOT);
}

/** The agent waits in a view. A service that may never be asked again waits only for so long. */
export function rest(cx: StepContext, root: Thread): void {
  if (cx.program.service) setResting(cx, mayBeComplete(cx.program, root));
}

function setResting(cx: StepContext, resting: boolean): void {
  const { state } = cx;
  if (!resting && !state.resting) return;
  state.resting = resting;
  state.idleAt = resting ? cx.now + state.settings.idle + state.patience : undefined;
  retime(cx, state.idleAt);
}

export function setPatience(cx: StepContext, patience: number): void {
  const { state } = cx;
  if (state.resting && state.idleAt !== undefined) state.idleAt += patience - state.patience;
  state.patience = patience;
  if (state.idleAt !== undefined) retime(cx, state.idleAt);
}

/** The part is over, but for the acknowledgements of its last events. */
export function finish(cx: StepContext, final: string): void {
  const { state } = cx;
  state.final = final;
  state.phase = "finishing";
  setResting(cx, false);
  stopPrompts(cx, rootOf(state));
  cx.effects.rounds?.left(ROOT, 0);
  stopWithholding(cx);
  acknowledgeSoon(cx);
}

/** A timer has sent the last event. It is there to bound a wait, so the outcome must not wait days for a peer that is down. */
export function limitFinishing(cx: StepContext): void {
  const { state } = cx;
  if (state.phase === "finishing") retime(cx, (state.idleAt = cx.now + state.settings.silence));
}

/** When the part ends with no further word from any peer. A peer without a store is soon given up, and the outcome must say so. */
export function idleDeadline({ resting, patience, idleAt }: State): number {
  return (resting || patience > 0 ? idleAt : undefined) ?? Infinity;
}

export function passIdleAt(cx: StepContext): void {
  if (cx.state.resting) finishResting(cx, false);
  else endPart(cx);
}

/** Ends the part of a service that rests. Unless the run is known to be `complete`, it claims only what is sure. */
export function finishResting(cx: StepContext, complete: boolean): void {
  const { program, state } = cx;
  const root = rootOf(state);
  const view = viewOf(program, root.top);
  const callers = (root.callers ?? []).map((frame) => ({
    machine: viewOf(program, frame).machine.source,
    call: at(program.calls, frame.call).source,
  }));
  const machines = program.machines.map(({ source }) => source);
  const endings = complete ? [] : earlyEndings(machines, callers, view.machine.source, view.source);
  for (let depth = depthOf(root); depth > 0; depth--) leaveCall(cx, root, endings[depth]);
  state.early = !complete;
  finish(cx, endings[0] ?? viewOf(program, root.top).ending ?? "");
}

/** A part that is finishing ends once all its events have arrived. The agent stays while the floor is wanted of it. */
export function reviewFinishing(cx: StepContext): void {
  const { state } = cx;
  if (state.phase !== "finishing" || state.outstanding > 0) return;
  const { floor } = rootOf(state);
  if (!floor.held || !floor.audience.some((index) => at(state.peers, index).wants)) {
    sayOver(cx, rootOf(state));
    retire(cx);
  }
  endPart(cx);
}

/** A hub or a keeper has dropped this agent. The conversation goes on there, so that is where probes are relayed. */
export function leave(cx: StepContext, hub: Peer): void {
  const { state } = cx;
  if (state.phase === "lingering") return;
  const root = rootOf(state);
  if (state.part === "playing") state.final = DROPPED;
  endPart(cx);
  dismiss(state, root);
  root.floor = away(hub.index, "waiting");
  root.beforeDeadline = true;
  if (root.regions ?? state.heldEvents) root.regions = state.heldEvents = undefined;
  for (const peer of state.peers) peer.acknowledged = peer.sent;
  retire(cx);
}

/** Ends the conversation here and tells every neighbour, but for the one that it was `heardFrom`. */
export function abandon(cx: StepContext, cause: Cause, heardFrom?: Peer): void {
  const { program, state, effects } = cx;
  const { self } = state.settings;
  const root = rootOf(state);
  // A member under a deadline that gives up by itself is the hub's concern alone.
  const own = !heardFrom && cause.agent === self;
  const hub = own && state.deadlineHub !== NONE ? state.peers[state.deadlineHub] : undefined;
  const wants = state.part === "playing" && viewOf(program, root.top).acts;
  const mayBeInDialogue = !root.floor.held && (root.beforeDeadline || wants);
  const kind = Kind.abandon | (own && !hub && program.droppable && mayBeInDialogue ? Flag.unsure : 0);
  const role = (cause.agent !== undefined && roleOf(cx, cause.agent)) || cause.role;
  const deciders = program.regions ? decidersOf(cx, heardFrom) : undefined;
  // A member that has been dropped is told too, since others may wait behind it.
  for (const peer of hub ? [hub] : state.peers) {
    if (!peer.met || peer === heardFrom) continue;
    setFlags(peer, false, false);
    const flag = peer === hub || (deciders && !deciders.includes(peer.index)) ? Flag.alone : 0;
    // Whoever brought this agent in is its way to the opener, which wrote the cast. Nobody else is sent the role.
    const isInviter = !state.opens && peer.index === 0;
    writeCause(begin(cx, peer, kind | flag, peer.sent), cause, self, peer.name, isInviter ? role : undefined);
    effects.commit(peer.index, false);
  }
  if (state.part === "playing") fail(cx, cause);
  endPart(cx);
  for (const peer of state.peers) peer.met = false;
  if (state.phase === "over") return;
  state.phase = "over";
  effects.retired();
}

/** User code has thrown or has aborted. Until the outcome is given, that can still turn it into an error. */
export function abort(cx: StepContext, cause: Cause): void {
  const { state } = cx;
  if (state.part === "ended") return;
  if (!state.abandoned) {
    fail(cx, cause);
    abandon(cx, cause);
  }
  if (cause.reason === "aborted") limitTasks(cx, GRACE);
}

/** The agent is closing. A part that is over still sees its last events through, and its observers get their time. */
export function close(cx: StepContext, complete: boolean): void {
  const { state } = cx;
  if (state.phase === "open" && state.resting) finishResting(cx, complete);
  else if (state.phase === "open") abort(cx, closed(state));
  limitTasks(cx, state.abandoned ? GRACE : state.settings.silence);
}

/** The others cannot go on without this agent, so they are told that it has gone. */
export function stopFinishing(cx: StepContext): void {
  if (cx.state.phase === "finishing") abandon(cx, closed(cx.state));
}

/** The running task has outlasted the grace. */
export function overdue(cx: StepContext): void {
  // The application was not told of everything, so the outcome cannot be a final.
  fail(cx, closed(cx.state));
  giveUpTask(cx);
}

function closed({ settings }: State): Cause {
  return { reason: "closed", agent: settings.self, detail: "" };
}

/** Fixes the outcome as an error. An agent that only relays the role at fault does not show it. */
function fail(cx: StepContext, cause: Cause): void {
  const { state } = cx;
  if (state.abandoned) return;
  const { agent } = cause;
  const told = agent !== undefined || state.opens ? cause.role : undefined;
  state.abandoned = true;
  limitTasks(cx, state.settings.silence);
  cx.effects.abandoned({ ...cause, role: (agent !== undefined && roleOf(cx, agent)) || told });
}

/** The calls end after the observers that are still to run, any of which can yet turn the outcome into an error. */
function endPart(cx: StepContext): void {
  const { state } = cx;
  if (state.part !== "playing") return;
  state.part = "ending";
  state.resting = false;
  state.idleAt = undefined;
  stopWithholding(cx);
  stopThread(cx, rootOf(state), "with the conversation");
  // A hub with many threads may have left the host a deadline that has since been cleared.
  retime(cx);
}

/** Gives the outcome, and lets go of what only the application needed. */
export function giveOutcome({ program, state, effects }: StepContext): void {
  const root = rootOf(state);
  state.part = "ended";
  // With late roles, an agent that still has the floor must know whether a drop is for it.
  if (!program.late) state.cast = state.roles = undefined;
  root.last = root.callers = root.top.groups = undefined;
  effects.ended();
}

function retire(cx: StepContext): void {
  const { program, state } = cx;
  // Those who waited behind a dropped member come to ask here.
  const followed = !program.pair && state.peers.some(({ follows, broken, dropped }) => dropped || (follows && !broken));
  state.phase = followed ? "lingering" : "over";
  if (state.probes) state.probes.quiet = 0;
  cx.effects.retired();
}
