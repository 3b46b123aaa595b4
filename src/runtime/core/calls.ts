// A thread's stack of calls: where it can go next, and how a call begins and ends.
import type { Agents, Names } from "../../machine/agents.js";
import { finalsOf, NO_FINAL } from "../../machine/ending.js";
import { slotOfCaller } from "../../machine/slot.js";
import { at, type LoadedCall, type LoadedEnter, type LoadedView, type Program } from "../program/program.js";
import { beginCode, forget, isDeferred } from "./deferred.js";
import type { StepContext } from "./effects.js";
import { payloadAsSent } from "./events.js";
import { agentsOf, bind, bindOne, ownNames, withName } from "./names.js";
import { NONE, ROOT, type Frame, type Seen, type Slots, type Thread } from "./state.js";
import { observe, pushTask } from "./tasks.js";

export function newFrame(view: LoadedView, scope: number, names: Slots, born: number): Frame {
  return { view: view.id, call: NONE, scope, names, former: undefined, starts: undefined, born, groups: undefined };
}

export function viewOf({ views }: Program, frame: Frame): LoadedView {
  return at(views, frame.view);
}

/** How many calls are open around the innermost. */
export function depthOf({ callers }: Thread): number {
  return callers ? callers.length : 0;
}

export function frameAt({ callers, top }: Thread, depth: number): Frame {
  return callers?.[depth] ?? top;
}

/** The caller's view if the call at this depth has ended unseen in `view`, or undefined if it cannot have. */
export function viewOfCaller(
  program: Program,
  thread: Thread,
  depth: number,
  view: LoadedView,
): LoadedView | undefined {
  if (depth === 0 || view.exit === undefined) return undefined;
  return at(program.calls, frameAt(thread, depth - 1).call).returns.get(view.exit);
}

/** Whether the agent has something to do on arriving at the view, or at its callers' if it has nothing left there. */
export function actsAt(program: Program, thread: Thread, start: LoadedView, from = depthOf(thread)): boolean {
  for (let depth = from, view: LoadedView | undefined = start; view; depth--) {
    if (view.acts) return true;
    view = view.waits ? undefined : viewOfCaller(program, thread, depth, view);
  }
  return false;
}

/** Whether the whole run may be complete already. */
export function mayBeComplete(program: Program, thread: Thread): boolean {
  let view: LoadedView | undefined = viewOf(program, thread.top);
  for (let depth = depthOf(thread); view && depth > 0; depth--) view = viewOfCaller(program, thread, depth, view);
  return view?.ending !== undefined;
}

export function lastOf({ program, state }: StepContext, thread: Thread): Seen | undefined {
  const { last } = thread;
  if (!last || "message" in last) return last;
  const message = at(program.messages, last.sent);
  const payload = payloadAsSent(message, last.bytes);
  return (thread.last = { message: message.name, from: state.settings.self, payload });
}

/** Moves the innermost call to a view that the thread's last event has led to. */
export function visit({ state }: StepContext, { top, seenAt }: Thread, view: LoadedView): void {
  top.view = view.id;
  for (const timer of view.starts) (top.starts ??= [])[timer] = seenAt;
  for (const slot of view.self) bindOne(top, slot, state.settings.self);
}

function open(cx: StepContext, thread: Thread, { id, callee }: LoadedCall, byNotice: boolean): Frame {
  const { state } = cx;
  const { top: caller } = thread;
  const scope = ++state.serial;
  const callback = callee.hooks.init;
  const event = cx.program.has[callback] ? lastOf(cx, thread) : undefined;
  beginCode(cx, { kind: "init", callback, scope, caller: caller.scope, event }, byNotice);
  caller.call = id;
  (thread.callers ??= []).push(caller);
  return (thread.top = newFrame(callee.joining, scope, ownNames(callee, state.settings.self), thread.seenAt));
}

/** Whether all that the agent has to do at the start of the call is to send a notice of its own. */
function beginsWithNotice({ callee: { entry } }: LoadedCall): boolean {
  return entry?.enter ? beginsWithNotice(entry.enter.call) : entry?.moves[0]?.acts.length === 0;
}

/** `byNotice`: the event before was only a notice to this agent, or from it. */
export function enter(cx: StepContext, thread: Thread, { call, needs }: LoadedEnter, byNotice: boolean): void {
  const { names } = thread.top;
  const { machine } = viewOf(cx.program, thread.top);
  const frame = open(cx, thread, call, byNotice || beginsWithNotice(call));
  for (const { slot, set, reads } of needs) {
    // What only another caller needs is not there, or has not been told by a peer whose file lacks that caller.
    if (reads.every((read) => names[read])) frame.names = withName(frame.names, slot, agentsOf(set, machine, names));
  }
  if (!call.callee.entry) throw new Error(`${call.callee.name} cannot begin a call; generate it again`);
  visit(cx, thread, call.callee.entry);
}

/** Opens the calls that have begun unseen, and gives each of `count` frames its share of what a message tells. */
export function openUnseen(
  cx: StepContext,
  thread: Thread,
  calls: readonly LoadedCall[],
  told: Names | undefined,
  count: number,
  byNotice: boolean,
): void {
  for (const call of calls) open(cx, thread, call, byNotice);
  let slots: Iterable<readonly [string, Agents]> | undefined = told;
  for (let depth = depthOf(thread); slots && depth >= 0 && count > 0; depth--, count--) {
    const frame = frameAt(thread, depth);
    const caller = depth > 0 ? viewOf(cx.program, frameAt(thread, depth - 1)).machine : undefined;
    const outer: [string, Agents][] = [];
    for (const [name, agents] of slots) {
      const slot = viewOf(cx.program, frame).machine.slots.get(name);
      if (slot !== undefined) bind(frame, slot, agents);
      const outerName = caller && slotOfCaller(name, caller.source.protocol.name);
      if (outerName !== undefined) outer.push([outerName, agents]);
    }
    slots = outer;
  }
}

/** Queues the call's `end` hook. Without a `final`, the call ends as the conversation does. */
export function endCall(cx: StepContext, frame: Frame, final: string | undefined, early: boolean): void {
  if (isDeferred(cx.state, frame.scope)) return frame.scope === ROOT ? undefined : forget(cx.state, frame.scope);
  const callback = viewOf(cx.program, frame).machine.hooks.end;
  // For an inner call the task also lets the host free its data.
  if (frame.scope !== ROOT || cx.program.has[callback])
    pushTask(cx, { kind: "end", callback, scope: frame.scope, final, early });
}

/** Queues the `end` hook of a call that an interrupt has ended. */
export function interruptCall(cx: StepContext, frame: Frame): void {
  const { scope } = frame;
  if (isDeferred(cx.state, scope)) return forget(cx.state, scope);
  const callback = viewOf(cx.program, frame).machine.hooks.end;
  pushTask(cx, { kind: "end", callback, scope, final: undefined, early: false, interrupted: true });
}

/** Ends the innermost call, and tells its caller how. `earlyEnding` is told in place of the view's own. */
export function leaveCall(cx: StepContext, thread: Thread, earlyEnding?: string): void {
  const { top } = thread;
  const view = viewOf(cx.program, top);
  const depth = depthOf(thread);
  const next = viewOfCaller(cx.program, thread, depth, view);
  const caller = next && thread.callers?.pop();
  if (!next || !caller) throw new Error(`${view.machine.name} has nowhere to return to; generate it again`);
  const final = earlyEnding ?? view.ending ?? NO_FINAL;
  const early = earlyEnding !== undefined;
  cx.effects.rounds?.left(thread.id, depth);
  const started = !isDeferred(cx.state, top.scope);
  endCall(cx, top, final, early);
  const returned = { call: view.machine.name, final, finals: finalsOf(final), ...(early && { early }) };
  if (started) observe(cx, next.machine.hooks.returned, caller.scope, returned);
  thread.top = caller;
  visit(cx, thread, next);
}
