// The regions that a run is in: their members, the interrupts that can happen, and the marks that their ends give.
import type { State } from "../../src/syntax/tree.js";
import type { Chart, Place } from "./chart.js";
import { agentsOf, occurrences, type Agent, type Names, type Occurrence, type Only } from "./events.js";
import { finalOf, framesOf, sidesOf, type Entry, type Frame, type Side } from "./frame.js";
import { sorted } from "./notation.js";
import { boundInside, failedIn, interruptersOf, interruptsOf, keeperOf } from "./regions.js";
import type { Before, Move } from "./semantics.js";

/** Regions of one call that begin together. */
export interface Entering {
  readonly kind: "entering";
  readonly entries: readonly Entry[];
  readonly chart: Chart;
  readonly before: Before;
  readonly sides: readonly Side[];
}

/** Regions of one call that end together. */
export interface Leaving extends Omit<Entering, "kind"> {
  readonly kind: "leaving";
  /** An interrupt, another event of that same call, or else the end of a call or of dialogues. */
  readonly by: "interrupt" | "event" | "end";
}

/** What the names of a frame are to an interrupt of the region, and after it. */
function namesOutside(place: Place, region: State, names: Names): Names {
  const inside = boundInside(place, region);
  return inside.some((name) => names.has(name))
    ? new Map([...names].filter(([name]) => !inside.includes(name)))
    : names;
}

export function entryOf(place: Place, region: State, current: Names, members: readonly Agent[]): Entry {
  const names = namesOutside(place, region, current);
  return { region, names, keeper: names.get(keeperOf(region))?.[0] ?? "", members };
}

export function withMembers(entries: readonly Entry[], involved: readonly Agent[]): Entry[] {
  return entries.map((entry) => ({ ...entry, members: sorted([...entry.members, ...involved]) }));
}

export const interruptersIn = ({ region, names }: Entry) =>
  interruptersOf(region).flatMap((name) => names.get(name) ?? []);

/** For each `failed` of the region, the agents that it drops. */
export const guardedIn = ({ region, names }: Entry) =>
  interruptsOf(region).flatMap((interrupt) => (failedIn(interrupt) ? [agentsOf(failedIn(interrupt)!, names)] : []));

export interface Interruption {
  readonly entry: Entry;
  readonly occurrence: Occurrence;
  /** The agents of a `failed`. */
  readonly failed: readonly Agent[];
}

/** The interrupts of a frame's own regions. A failure is for the innermost region that handles it. */
export function interruptions(frame: Frame, only?: Only): Interruption[] {
  return frame.entries.flatMap((entry, at) => {
    const inner = [...frame.entries.slice(at + 1), ...frame.children.flatMap(framesOf).flatMap((one) => one.entries)];
    const handled = inner.flatMap(guardedIn).flat();
    const names = namesOutside(frame.place, entry.region, frame.names);
    return occurrences(frame.place.chart.interrupts.get(entry.region)!, names, only).flatMap((occurrence) => {
      const set = failedIn(occurrence.step);
      const failed = set ? agentsOf(set, names) : [];
      return !set || failed.some((agent) => !handled.includes(agent)) ? { entry, occurrence, failed } : [];
    });
  });
}

/** Those whom a deadline at or below the frame could still drop. */
export function underDeadline(frame: Frame): Agent[] {
  return framesOf(frame).flatMap(({ place, names, children }) =>
    place.kind === "each" && place.each.within
      ? sidesOf(place, names).flatMap(({ members }, i) => (finalOf(children[i]!) === undefined ? members : []))
      : [],
  );
}

export interface Mark {
  readonly leaving: Leaving;
  /** Those that the agent is a member of. */
  readonly regions: readonly State[];
}

/**
 * The marks that an agent sees of a move, in order. The keeper has nobody to send it one. Whoever is in a call's last
 * event gets none for the caller's regions, since the event is on its way before the keeper knows that it is the last.
 */
export function marksOf({ consequences, dropped }: Move, agent: Agent): Mark[] {
  return consequences.flatMap((leaving) => {
    if (leaving.kind !== "leaving" || dropped.includes(agent)) return [];
    const { by, before, entries } = leaving;
    if (before.event && (by === "end" ? before.involved.includes(agent) : before.sender === agent)) return [];
    const own = entries.filter(({ keeper, members }) => keeper !== agent && members.includes(agent));
    return own.length > 0 ? { leaving, regions: own.map(({ region }) => region) } : [];
  });
}
