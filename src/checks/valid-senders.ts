// The rule of Dunn-Davies and Cunningham: a valid sender of a state is in every event that can lead there, and in its `among`.
import type { FinalNode, Node, State } from "../joint/model.js";
import { contains } from "../joint/sets.js";
import { Heard, type Position } from "../projection/position.js";
import { NOT_YET_NAMED } from "../reachability/seats.js";
import type { Analysis } from "./analysis.js";

/** The nearest state around the position that is private to others. */
export function excludedBy({ node, seat }: Pick<Position, "node" | "seat">): State | undefined {
  for (let state = node.state; state; state = state.parent)
    if (state.among && !contains(state.among, seat.names)) return state;
  return undefined;
}

export function isValidSender(position: Position): boolean {
  return !(position.heard & (Heard.nothing | Heard.unled)) && !excludedBy(position);
}

const verdicts = new WeakMap<Analysis, Map<State | Node, Map<string, boolean>>>();

/** The roles, then the bound names and late roles in use there, all of whose agents are valid senders. A parent's are valid in every state below. */
export function validSenders(analysis: Analysis, state: State | FinalNode): string[] {
  const all = verdicts.get(analysis) ?? judge(analysis);
  verdicts.set(analysis, all);
  return [...(all.get(state) ?? [])].filter(([, valid]) => valid).map(([name]) => name);
}

function judge({ modules }: Analysis): Map<State | Node, Map<string, boolean>> {
  const all = new Map<State | Node, Map<string, boolean>>();
  const note = (position: Position, names: readonly string[]): void => {
    const { node } = position;
    const places: (State | Node)[] = node.kind === "final" ? [node] : [];
    if (node.named && node.kind !== "final")
      for (let state = node.state; state; state = state.parent) places.push(state);
    for (const place of places) {
      const verdict = all.get(place) ?? new Map<string, boolean>();
      for (const name of names) verdict.set(name, (verdict.get(name) ?? true) && isValidSender(position));
      all.set(place, verdict);
    }
  };
  const positions = modules.flatMap((module) => module.positions).filter(({ pending }) => !pending);
  for (const position of positions) if (!position.module.role.late) note(position, [position.seat.role]);
  for (const position of positions) {
    const { key, role, names } = position.seat;
    if (key !== role && !names.has(NOT_YET_NAMED)) note(position, [...names]);
  }
  return all;
}
