// Where an open conversation is and what it waits for, in words for an operator.
import type { Peer, State } from "../core/state.js";
import { threadOf } from "../core/delivery.js";
import { rootOf } from "../core/lifecycle.js";
import { chooserOf, isStopped, keptAround, membershipsAround } from "../core/regions/open.js";
import { awaits } from "../core/threads.js";
import { awaitsHandle } from "../host/handles/open-choices.js";
import { at, type LoadedView, type Program } from "../program/program.js";
import type { RegionSummary } from "../store/store.js";

const MAX_NAMED = 10;
const names = new WeakMap<LoadedView, string>();

export function viewName(program: Program, state: State): string {
  return nameOf(program, at(program.views, rootOf(state).top.view));
}

function nameOf(program: Program, view: LoadedView): string {
  let name = names.get(view);
  if (name !== undefined) return name;
  const { machine, source } = view;
  name = Object.entries(machine.source.views).find(([, one]) => one === source)?.[0] ?? "(start)";
  if (view.region) name = name.replace(/^interrupts of /, "");
  names.set(view, (name = machine === program.root ? name : `${machine.name}: ${name}`));
  return name;
}

/** The first few agents from which it needs a word. */
export function awaitedPeers(state: State): string[] {
  const awaited: string[] = [];
  for (const peer of state.peers) {
    const waits = !peer.dropped && (peer.acknowledged < peer.sent || isAwaited(state, peer));
    if (waits && awaited.push(peer.name) === MAX_NAMED) break;
  }
  return awaited;
}

/** While a region is being stopped, nobody waits for its floor. */
function isAwaited(state: State, peer: Peer): boolean {
  const { index } = peer;
  const thread = threadOf(state, peer);
  if (state.heldEvents?.some(({ keeper }) => keeper === index)) return true;
  if (!isStopped(state, thread)) return awaits(thread, peer);
  return (
    keptAround(state, thread).some(({ entry }) => entry.unanswered?.has(index)) ||
    membershipsAround(state, thread).some(({ keeper, stage }) => keeper === index && stage !== "open")
  );
}

/** The regions that it keeps or may interrupt. One that is open in many dialogues is listed once, with its earliest timer. */
export function openRegions(program: Program, state: State): RegionSummary[] | undefined {
  if (!program.regions) return undefined;
  const regions = new Map<string, RegionSummary>();
  for (const open of state.threads.flatMap((thread) => thread?.regions?.open ?? [])) {
    const { top, timers } = chooserOf(state, open);
    const name = nameOf(program, at(program.views, top.view));
    const { stopping = false, deadline = Infinity } = regions.get(name) ?? {};
    const earliest = Math.min(deadline, ...timers.map((timer) => timer.at));
    regions.set(name, {
      name,
      stopping: stopping || open.proposed || open.entry?.unanswered !== undefined,
      deadline: earliest === Infinity ? undefined : earliest,
    });
  }
  return regions.size > 0 ? [...regions.values()] : undefined;
}

/** The `outside` handlers whose choices are open, with commas between. */
export function openHandlers(program: Program, { threads }: State): string {
  if (!program.outside) return "";
  const handlers = new Set<string>();
  for (const thread of threads)
    for (const prompt of thread?.prompts ?? [])
      if (awaitsHandle(program, prompt)) handlers.add(at(program.moves, at(prompt.moves, 0)).source.handler ?? "");
  return [...handlers].sort().join();
}
