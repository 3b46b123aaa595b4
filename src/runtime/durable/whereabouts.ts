// Where an open conversation is and what it waits for, in words for an operator.
import type { State } from "../core/state.js";
import { threadOf } from "../core/delivery.js";
import { rootOf } from "../core/lifecycle.js";
import { awaits } from "../core/threads.js";
import { awaitsHandle } from "../host/handles/open-choices.js";
import { at, type LoadedView, type Program } from "../program/program.js";

const MAX_NAMED = 10;
const names = new WeakMap<LoadedView, string>();

export function viewName(program: Program, state: State): string {
  const view = at(program.views, rootOf(state).top.view);
  let name = names.get(view);
  if (name !== undefined) return name;
  const { machine, source } = view;
  name = Object.entries(machine.source.views).find(([, one]) => one === source)?.[0] ?? "(start)";
  names.set(view, (name = machine === program.root ? name : `${machine.name}: ${name}`));
  return name;
}

/** The first few agents from which it needs a word. */
export function awaitedPeers(state: State): string[] {
  const awaited: string[] = [];
  for (const peer of state.peers) {
    const waits = !peer.dropped && (peer.acknowledged < peer.sent || awaits(threadOf(state, peer), peer));
    if (waits && awaited.push(peer.name) === MAX_NAMED) break;
  }
  return awaited;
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
