// How an agent enters and leaves the regions that it keeps or may interrupt.
import { labelCode } from "../../../machine/label.js";
import type { LoadedCrossing, LoadedView } from "../../program/program.js";
import { depthOf, frameAt, interruptCall, viewOf, visit } from "../calls.js";
import type { StepContext } from "../effects.js";
import { placed } from "../lists.js";
import { agentsOf } from "../names.js";
import { ownerOfScope, stopPrompts, updatePrompts } from "../prompts.js";
import { EMPTY, NONE, type Frame, type Thread } from "../state.js";
import { away, closeBranches, closeChooser, dismiss, freeThread, newThread, originOf } from "../threads.js";
import { chooserOf, regionOf, setRegions } from "./open.js";
import type { Entry, OpenRegion } from "./state.js";

export function cross(cx: StepContext, thread: Thread, { leaves, enters }: LoadedCrossing): void {
  leaveRegions(cx, thread, leaves);
  for (const view of enters) enterRegion(cx, thread, view);
}

/** Leaves those of the innermost call that have these numbers, and all inside them. */
export function leaveRegions(cx: StepContext, thread: Thread, numbers: readonly number[]): void {
  const isNamed = (open: OpenRegion): boolean =>
    open.depth === depthOf(thread) && numbers.includes(regionOf(cx.program, chooserOf(cx.state, open)).number);
  const index = thread.regions?.open.findIndex(isNamed) ?? NONE;
  if (index !== NONE) leaveFrom(cx, thread, index, false);
}

/** `silently`: they are in calls that an interrupt ends, and no mark names them. */
function leaveFrom(cx: StepContext, thread: Thread, index: number, silently: boolean): void {
  const { open = EMPTY, memberships = EMPTY } = thread.regions ?? {};
  for (const region of open.slice(index).reverse()) {
    const { entry } = region;
    const chooser = chooserOf(cx.state, region);
    const { scope } = chooser.top;
    const { name: protocol } = viewOf(cx.program, chooser.top).machine.source.protocol;
    const { number } = regionOf(cx.program, chooser);
    if (entry) (cx.left ??= []).push({ entry, scope, region: silently ? undefined : { protocol, number } });
    closeChooser(cx, region);
  }
  setRegions(thread, open.slice(0, index), memberships);
}

function enterRegion(cx: StepContext, thread: Thread, view: LoadedView): void {
  const { state } = cx;
  const { top, seenAt } = thread;
  const id = freeThread(state, thread.id);
  // An interrupt can use no name that is bound inside its region, so the names can stay as they are now.
  const { groups } = ownerOfScope(state, thread).top;
  const frame: Frame = { ...top, call: NONE, former: undefined, starts: undefined, born: seenAt, groups };
  const chooser = newThread(id, thread.id, NONE, thread.deadlineThread, away(NONE, "waiting"), frame, seenAt);
  state.threads = placed(state.threads, id, chooser);
  chooser.last = thread.last;
  visit(cx, chooser, view);
  const entry = view.region?.keeps ? newEntry(cx, thread, chooser) : undefined;
  const { open = EMPTY, memberships = EMPTY } = thread.regions ?? {};
  setRegions(thread, [...open, { chooser: id, depth: depthOf(thread), entry, proposed: false }], memberships);
  updatePrompts(cx, chooser, view, false);
}

function newEntry(cx: StepContext, thread: Thread, chooser: Thread): Entry {
  const { program, state } = cx;
  const { names } = chooser.top;
  const { moves, machine } = viewOf(program, chooser.top);
  const region = regionOf(program, chooser);
  const guarded = new Set(moves.flatMap(({ failed }) => (failed ? agentsOf(failed, machine, names) : EMPTY)));
  // The seed is this agent's secret, so the number does not show members how much has happened.
  const number = labelCode(`${state.seed} ${++state.serial}`);
  cx.effects.trace?.({
    ...originOf(state, thread),
    type: "entered",
    entry: number,
    protocol: machine.source.protocol.name,
    region: region.number,
    guarded: [...guarded],
  });
  return {
    number,
    members: new Set(),
    guarded,
    awaited: region.awaits.flatMap((slot) => names[slot] ?? EMPTY),
    probesAll: false,
    unanswered: undefined,
    proposal: undefined,
    failures: EMPTY,
  };
}

/** Ends all that the thread is doing inside the call at this depth: its choices, its dialogues and its calls. */
export function unwind(cx: StepContext, thread: Thread, depth: number): void {
  stopPrompts(cx, thread);
  closeBranches(cx, thread, "interrupted");
  dismiss(cx.state, thread);
  const deeper = thread.regions?.open.findIndex((open) => open.depth > depth) ?? NONE;
  if (deeper !== NONE) leaveFrom(cx, thread, deeper, true);
  const frame = frameAt(thread, depth);
  for (let inner = depthOf(thread); inner > depth; inner--) interruptCall(cx, frameAt(thread, inner));
  thread.callers?.splice(depth);
  thread.top = frame;
  // The last event may not have reached everyone, so no round that is under way can be counted.
  cx.effects.rounds?.left(thread.id, 0);
  cx.effects.rounds?.closed(thread.id);
}
