// Which regions a thread is in. A dialogue is also in those of the thread that has split.
import { at, type LoadedRegion, type LoadedView, type Program } from "../../program/program.js";
import { depthOf, viewOf, viewOfCaller } from "../calls.js";
import { threadOf } from "../delivery.js";
import { EMPTY, NONE, ROOT, type Peer, type State, type Thread } from "../state.js";
import type { Entry, Membership, NamedEntry, OpenRegion } from "./state.js";

/** A region that this agent keeps. */
export type Kept = OpenRegion & { readonly entry: Entry };

export function isKept(open: OpenRegion): open is Kept {
  return open.entry !== undefined;
}

/** Outermost first, ending with the thread itself. */
export function threadsAround(state: State, thread: Thread): Thread[] {
  return thread.parent === NONE ? [thread] : [...threadsAround(state, at(state.threads, thread.parent)), thread];
}

/** Outermost first. */
export function keptAround(state: State, thread: Thread): Kept[] {
  return threadsAround(state, thread).flatMap(({ regions }) => regions?.open.filter(isKept) ?? []);
}

/** Outermost first. */
export function membershipsAround(state: State, thread: Thread): Membership[] {
  return threadsAround(state, thread).flatMap(({ regions }) => regions?.memberships ?? EMPTY);
}

export function isInRegion(state: State, thread: Thread): boolean {
  return threadsAround(state, thread).some(({ regions }) => regions !== undefined);
}

export function setRegions(thread: Thread, open: readonly OpenRegion[], memberships: readonly Membership[]): void {
  thread.regions = open.length + memberships.length > 0 ? { open, memberships } : undefined;
}

export function chooserOf({ threads }: State, { chooser }: OpenRegion): Thread {
  return at(threads, chooser);
}

export function regionOf(program: Program, { top }: Thread): LoadedRegion {
  const { region, machine } = viewOf(program, top);
  if (!region) throw new Error(`${machine.name} enters a view that is no region's; generate it again`);
  return region;
}

/** A stopped thread sends, grants, splits and joins no more. It still receives. */
export function isStopped(state: State, thread: Thread): boolean {
  for (let one: Thread | undefined = thread; one; one = one.parent === NONE ? undefined : state.threads[one.parent]) {
    if (!one.regions) continue;
    for (const { entry } of one.regions.open) if (entry?.unanswered) return true;
    for (const { stage } of one.regions.memberships) if (stage !== "open") return true;
  }
  return false;
}

/**
 * Whether the floor is with an agent that no stop of the innermost region would reach. That is the keeper of the region
 * before, if it has no role in the call that begins in this one, while its marks are on their way.
 */
export function isFloorOutside({ floor, regions }: Thread): boolean {
  const entry = regions?.open.at(-1)?.entry;
  return entry !== undefined && !floor.held && !entry.members.has(floor.lead);
}

/** Whether the agent enters or leaves a region of its own on arriving at the view, or at those of its callers. */
export function crossesAt(program: Program, thread: Thread, start: LoadedView): boolean {
  for (let depth = depthOf(thread), view: LoadedView | undefined = start; view; depth--) {
    for (let inner: LoadedView | undefined = view; inner; inner = inner.enter?.call.callee.entry)
      if (inner.crossing) return true;
    view = view.waits ? undefined : viewOfCaller(program, thread, depth, view);
  }
  return false;
}

/** Whether an interrupt can take the thread out of a view that has no way on. */
export function awaitsInterrupt({ calls }: Program, { regions, callers = [] }: Thread): boolean {
  return !!regions?.open.length || callers.some(({ call }) => at(calls, call).interrupts);
}

export function namedEntries(state: State, memberships: readonly Membership[]): NamedEntry[] {
  return memberships.map(({ keeper, entry }) => ({ keeper: at(state.peers, keeper).name, number: entry }));
}

/** No event has reached this agent yet. */
export function isStranger({ root }: Program, { threads }: State): boolean {
  return at(threads, ROOT).top.view === root.joining.id && depthOf(at(threads, ROOT)) === 0;
}

/** Whether the peer is probed for the sake of a region, whoever has the floor. */
export function isWatched(program: Program, state: State, peer: Peer): boolean {
  const { index, name } = peer;
  const thread = threadOf(state, peer);
  if (state.heldEvents?.some(({ keeper }) => keeper === index)) return true;
  if (isStranger(program, state)) return !thread.floor.held && thread.floor.lead === index;
  if (membershipsAround(state, thread).some(({ keeper, stage }) => keeper === index && stage !== "over")) return true;
  const watches = ({ entry: { members, guarded, awaited, probesAll, unanswered } }: Kept): boolean =>
    members.has(index) && (probesAll || guarded.has(name) || awaited.includes(name) || !!unanswered?.has(index));
  return !peer.over && keptAround(state, thread).some(watches);
}
