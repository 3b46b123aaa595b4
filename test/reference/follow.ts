// Replays a logged conversation against the joint protocol.
import type { File } from "../../src/syntax/tree.js";
import { chartsOf, type Chart } from "./chart.js";
import { agentsOf, type Occurrence } from "./events.js";
import { explore, withDefaults, type Bounds, type Cast } from "./explore.js";
import { finalOf, numbering, type Frame } from "./frame.js";
import { pickOf, sorted } from "./notation.js";
import { moves, start } from "./semantics.js";

const MOST_CONFIGURATIONS = 100_000;

/** Leaves only the deadlines among the moves. */
const NO_EVENT = { from: "" };

export interface LoggedEvent {
  readonly from: string;
  /** Every send, in the order written, even one that reaches nobody. */
  readonly sends: readonly { readonly message: string; readonly to: readonly string[] }[];
  readonly decides?: readonly string[];
  /** Every name that `one` or `some` binds. */
  readonly picks?: Readonly<Record<string, readonly string[]>>;
}

export interface Followed {
  /** Whether the events are a prefix of a run. */
  readonly ok: boolean;
  /** The index of the first event that no run allows. */
  readonly failedAt?: number;
  /** The finals in which the run may be complete. */
  readonly finals: Set<string>;
  /** The source offsets of the events on the runs that fit the log, up to `failedAt` if there is one. */
  readonly taken: Set<number>;
  /** By event, the members whose dialogue had a deadline when it happened. */
  readonly droppable: readonly ReadonlySet<string>[];
}

export function logged({ step, sender, recipients, scopes }: Occurrence): Required<LoggedEvent> {
  const { acts } = step.event;
  const bound = acts.flatMap((act) => pickOf(act)?.name.text ?? []);
  return {
    from: sender,
    sends: acts.flatMap((act, i) => (act.kind === "send" ? { message: act.message.text, to: recipients[i]! } : [])),
    decides: acts.flatMap((act) => (act.kind === "decides" ? act.word.text : [])),
    picks: Object.fromEntries(bound.map((name) => [name, scopes.at(-1)!.get(name)!])),
  };
}

/** Acts are compared in any order, as two transitions that differ only in that are one event. */
function textOf({ from, sends, decides = [], picks = {} }: LoggedEvent): string {
  const sets = (pairs: (readonly [string, readonly string[]])[]) =>
    pairs.map(([name, agents]) => JSON.stringify([name, agents.toSorted()])).toSorted();
  return JSON.stringify([
    from,
    sets(sends.map((s) => [s.message, s.to])),
    sorted(decides),
    sets(Object.entries(picks)),
  ]);
}

function chartNamed(file: File, protocol: string): Chart {
  const chart = chartsOf(file).get(protocol);
  if (!chart) throw new Error(`there is no protocol ${protocol}`);
  return chart;
}

export function follow(file: File, protocol: string, cast: Cast, events: readonly LoggedEvent[]): Followed {
  const charts = chartsOf(file);
  const numberOf = numbering();
  type Possible = Map<number, { frame: Frame | undefined; taken: Set<number> }>;

  function keep(possible: Possible, frame: Frame | undefined, taken: Iterable<number>): void {
    const key = frame ? numberOf(frame) : -1;
    if (!possible.has(key)) possible.set(key, { frame, taken: new Set() });
    for (const offset of taken) possible.get(key)!.taken.add(offset);
  }

  /** Deadlines are not logged, so any number of them may have passed. */
  function passDeadlines(possible: Possible): Possible {
    for (let changed = true; changed;) {
      const weight = () => [...possible.values()].reduce((sum, { taken }) => sum + 1 + taken.size, 0);
      const before = weight();
      for (const { frame, taken } of possible.values()) {
        for (const move of frame ? moves(charts, frame, NO_EVENT) : []) keep(possible, move.next, taken);
        if (possible.size > MOST_CONFIGURATIONS) throw new Error("the log fits too many configurations to follow");
      }
      changed = weight() > before;
    }
    return possible;
  }

  const takenOn = (possible: Possible) => new Set([...possible.values()].flatMap(({ taken }) => [...taken]));

  const droppable: Set<string>[] = [];
  let possible: Possible = new Map();
  keep(possible, start(charts, chartNamed(file, protocol), cast).next, []);
  for (const [index, event] of events.entries()) {
    const text = textOf(event);
    const next: Possible = new Map();
    const members = new Set<string>();
    droppable.push(members);
    for (const { frame, taken } of passDeadlines(possible).values()) {
      for (const { occurrence, next: to, stack } of frame ? moves(charts, frame, event) : []) {
        if (!occurrence || textOf(logged(occurrence)) !== text) continue;
        keep(next, to, [...taken, occurrence.step.event.span.start]);
        for (const { place, names } of stack)
          if (place.kind === "each" && place.each.within)
            agentsOf(place.each.group, names).forEach((one) => members.add(one));
      }
    }
    if (next.size === 0) return { ok: false, failedAt: index, finals: new Set(), taken: takenOn(possible), droppable };
    possible = next;
  }
  const finals = [...passDeadlines(possible).values()].flatMap(({ frame }) => (frame && finalOf(frame)) ?? []);
  return { ok: true, finals: new Set(finals), taken: takenOn(possible), droppable };
}

/** The source offsets of the events that some run with this cast takes, within the bounds. */
export function reachableEvents(file: File, protocol: string, cast: Cast, bounds?: Bounds): Set<number> {
  const { nodes } = explore(chartsOf(file), chartNamed(file, protocol), cast, withDefaults(bounds));
  return new Set(
    nodes.flatMap(({ edges }) => edges.flatMap(({ move }) => move.occurrence?.step.event.span.start ?? [])),
  );
}
