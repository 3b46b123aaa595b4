// A configuration is a tree of frames: a call has one below it, and dialogues and parallel calls have one each.
import type { Call, Each, Invoke, State } from "../../src/syntax/tree.js";
import type { Place } from "./chart.js";
import { agentsOf, type Agent, type Names } from "./events.js";
import { setText, sorted, terms, unique } from "./notation.js";

export interface Frame {
  readonly place: Place;
  readonly names: Names;
  readonly children: readonly Frame[];
  /** For a called protocol: who has seen an event of this call so far. */
  readonly met: readonly Agent[] | undefined;
  /** One for each of the place's regions. */
  readonly entries: readonly Entry[];
}

/** A region that has been entered. */
export interface Entry {
  readonly region: State;
  /** As they stood then, but for those that are bound inside. */
  readonly names: Names;
  readonly keeper: Agent;
  readonly members: readonly Agent[];
}

/** One of the dialogues or calls that run side by side. */
export interface Side {
  readonly hub: Agent;
  readonly members: readonly Agent[];
}

export function finalOf({ place }: Frame): string | undefined {
  return place.kind === "final" ? place.name : undefined;
}

export function framesOf(frame: Frame): Frame[] {
  return [frame, ...frame.children.flatMap(framesOf)];
}

export function placesOf(frame: Frame): Place[] {
  return framesOf(frame).map(({ place }) => place);
}

export function invokesOf(place: Place): readonly Invoke[] {
  if (place.kind === "call") return place.call.invokes;
  return place.kind === "each" && place.each.dialogue.kind === "call" ? [place.each.dialogue.invoke] : [];
}

export function castOf(invoke: Invoke, names: Names): Agent[] {
  return sorted(invoke.arguments.flatMap((argument) => agentsOf(argument, names)));
}

function parallelHub({ invokes }: Call, names: Names): Agent {
  const lists = invokes.map((invoke) => invoke.arguments.flatMap(terms).map(setText));
  const common = lists[0]!.filter((name) => lists.every((list) => list.includes(name)));
  return common.map((name) => names.get(name)).find((agents) => agents?.length === 1)?.[0] ?? "";
}

export function hubOf(place: Place, names: Names): Agent | undefined {
  if (place.kind === "each") return names.get(place.each.hub.text)![0];
  return place.kind === "call" && place.call.invokes.length > 1 ? parallelHub(place.call, names) : undefined;
}

/** In the order of a frame's children; none for a single call. */
export function sidesOf(place: Place, names: Names): Side[] {
  const hub = hubOf(place, names);
  if (hub === undefined) return [];
  if (place.kind === "each") return agentsOf(place.each.group, names).map((member) => ({ hub, members: [member] }));
  return invokesOf(place).map((invoke) => ({ hub, members: castOf(invoke, names).filter((agent) => agent !== hub) }));
}

export function intoNames({ dialogue }: Each): string[] {
  const lines = dialogue.kind === "call" ? dialogue.sorts : dialogue.branches;
  return unique(lines.flatMap((line) => line.into?.text ?? []));
}

/** The groups that a member joins when its dialogue ends in this final. */
export function joinedBy({ dialogue }: Each, final: string | undefined): string[] {
  if (dialogue.kind === "branches") return final ? [final] : [];
  return dialogue.sorts.filter((sort) => sort.final.text === final).map((sort) => sort.into.text);
}

export function depthOf(frame: Frame): number {
  return (frame.met ? 1 : 0) + Math.max(0, ...frame.children.map(depthOf));
}

const keys = new WeakMap<Names, string>();

export function namesKey(names: Names): string {
  if (!keys.has(names)) keys.set(names, JSON.stringify([...names].toSorted(([a], [b]) => (a < b ? -1 : 1))));
  return keys.get(names)!;
}

/** Makes a function that gives equal frames the same number. */
export function numbering(): (frame: Frame) => number {
  const numbers = new Map<string, number>();
  const known = new WeakMap<Frame, number>();
  const intern = (key: string) => numbers.get(key) ?? (numbers.set(key, numbers.size), numbers.size - 1);
  return function numberOf(frame): number {
    if (!known.has(frame)) {
      const { place, names, met, children, entries } = frame;
      const members = entries.map((entry) => entry.members.join()).join(";");
      const rest = place.kind === "final" ? "" : `${intern(namesKey(names))}/${met?.join()}/${members}`;
      known.set(frame, intern(`${place.id}/${rest}/${children.map(numberOf).join()}`));
    }
    return known.get(frame)!;
  };
}
