// The runs of a joint protocol. Calls begin and end between events, so a configuration always waits for an event.
import type { Invoke, State } from "../../src/syntax/tree.js";
import {
  calleeOf,
  continuation,
  enteredBy,
  JOIN,
  OUTSIDE,
  type Chart,
  type Charts,
  type Place,
  type Step,
  type Target,
} from "./chart.js";
import {
  entryOf,
  interruptions,
  underDeadline,
  withMembers,
  type Entering,
  type Interruption,
  type Leaving,
} from "./entries.js";
import { agentsOf, bind, involvedIn, occurrences } from "./events.js";
import type { Agent, Names, Occurrence, Only } from "./events.js";
import {
  finalOf,
  hubOf,
  intoNames,
  invokesOf,
  joinedBy,
  namesKey,
  sidesOf,
  type Entry,
  type Frame,
  type Side,
} from "./frame.js";
import { stockOf } from "./late.js";
import { sorted } from "./notation.js";
import { keptBy } from "./regions.js";

/** Who counts as involved in the event before, and who sent it. */
export interface Before {
  readonly involved: readonly Agent[];
  readonly sender: Agent | undefined;
  /** That event, unless the conversation or a dialogue has started since, or dialogues have joined. */
  readonly event?: Step | undefined;
  /** The hub of those dialogues. */
  readonly hub?: Agent;
}

export interface Arrival {
  readonly kind: "arrival";
  readonly place: Place;
  readonly names: Names;
  /** The states whose timers start afresh. */
  readonly entered: readonly State[];
  readonly before: Before;
  readonly sides: readonly Side[];
  /** The hubs of those sides that have had no event yet. */
  readonly opening: readonly Agent[];
}

/** What a move sets off, for the checks to look at. */
export type Consequence =
  | Arrival
  | Entering
  | Leaving
  | { readonly kind: "side-ended"; readonly side: Side; readonly before: Before; readonly into: readonly string[] }
  | { readonly kind: "halt"; readonly code: "empty-loop" | "unhandled-exit" };

export interface Outcome {
  /** Undefined when the run cannot go on, which a `halt` explains. */
  readonly next: Frame | undefined;
  readonly consequences: readonly Consequence[];
}

/** An event, or with no occurrence the deadline of an `each`, or a join. */
export interface Move extends Outcome {
  readonly occurrence: Occurrence | undefined;
  readonly actor: Agent;
  readonly involved: readonly Agent[];
  readonly dropped: readonly Agent[];
  /** The region, if the event is the first of one of its interrupts. */
  readonly interrupted: State | undefined;
  /** Those that may have been dropped while that region was being stopped. */
  readonly doubtful: readonly Agent[];
  /** The frames down to the one that moves, as they were. */
  readonly stack: readonly Frame[];
  readonly sides: readonly Side[];
}

/** The work between one event and the next. */
class Settling {
  readonly consequences: Consequence[] = [];
  readonly charts: Charts;
  /** The event before the point that the work has reached. */
  before: Before;
  /** It starts a subprotocol that is judged on its own. */
  isAlone = false;
  /** It stops short of a join inside a region, where the hub may yet be interrupted. */
  pauses = false;

  constructor(charts: Charts, before: Before) {
    this.charts = charts;
    this.before = before;
  }

  /** Moves a frame from `source` to a target, and on through whatever needs no event. */
  enter(from: Omit<Frame, "place">, source: Source, target: Target, at: Position): Frame | undefined {
    const { place } = target;
    const { names, met } = from;
    const entered = enteredBy(source, target);
    const entries = this.cross(from, source, target, at);
    const { sides, opening } = at;
    this.consequences.push({ kind: "arrival", place, names, entered, before: this.before, sides, opening });
    if (place.kind !== "call" && place.kind !== "each") return { place, names, met, entries, children: [] };

    const key = `${place.id}${namesKey(names)}`;
    if (at.trail.includes(key)) return this.halt("empty-loop");
    const here = { ...at, trail: [...at.trail, key] };
    const children = this.begin(place, names, { ...here, inRegion: at.inRegion || entries.length > 0 });
    return children && this.resume({ place, names, met, entries, children }, here);
  }

  /** Leaves regions and enters others. Gives those that the frame is then in. */
  private cross({ entries, names, met }: Omit<Frame, "place">, source: Source, target: Target, at: Position): Entry[] {
    const { place } = target;
    if (entries.length + place.regions.length === 0) return [];
    const { before } = this;
    const kept = keptBy(source.regions, target).length;
    const common = { chart: place.chart, before, sides: at.sides };
    const by =
      source.kind === "interrupts" ? "interrupt" : source.kind === "call" || source.kind === "each" ? "end" : "event";
    if (entries.length > kept) this.consequences.push({ kind: "leaving", entries: entries.slice(kept), by, ...common });

    const cast = [...names.values()].flat();
    const involved = before.event ? before.involved.filter((agent) => !met || cast.includes(agent)) : [];
    // Nobody knows who called a subprotocol that is judged on its own. With all as members, no fault is made up.
    const isAlone = !before.event && before.hub === undefined && this.isAlone;
    const fresh = place.regions
      .slice(kept)
      .map((region) => entryOf(place, region, names, isAlone ? sorted(cast) : involved));
    if (fresh.length > 0) this.consequences.push({ kind: "entering", entries: fresh, ...common });
    return [...withMembers(entries.slice(0, kept), involved), ...fresh];
  }

  private begin(place: Place, names: Names, at: Position): Frame[] | undefined {
    const invokes = invokesOf(place);
    if (hubOf(place, names) === undefined) {
      const callee = this.call(place, invokes[0]!, names, at);
      return callee && [callee];
    }
    const { before } = this;
    const children: Frame[] = [];
    for (const [i, side] of sidesOf(place, names).entries()) {
      const inner = { ...at, sides: [...at.sides, side], opening: [...at.opening, side.hub] };
      const scope = place.kind === "each" ? bind(names, place.each.member.text, side.members) : names;
      this.before = { ...before, event: undefined, hub: side.hub };
      const child =
        place.kind === "each" && place.inline
          ? this.enter(
              { names: scope, met: undefined, entries: [], children: [] },
              { path: place.path, regions: [] },
              { place: place.inline, written: [] },
              inner,
            )
          : this.call(place, invokes[place.kind === "each" ? 0 : i]!, scope, inner);
      if (!child) return undefined;
      this.noteEnd(place, side, child);
      children.push(child);
    }
    return children;
  }

  private call(place: Place, invoke: Invoke, outer: Names, at: Position): Frame | undefined {
    const chart = calleeOf(this.charts, place, invoke);
    const names = new Map(
      chart.protocol.roles.map((role, i) => [role.name.text, agentsOf(invoke.arguments[i]!, outer)]),
    );
    return this.enter({ names, met: [], entries: [], children: [] }, OUTSIDE, chart.start, at);
  }

  noteEnd(place: Place, side: Side, child: Frame): void {
    if (finalOf(child) === undefined) return;
    const into = place.kind === "each" ? joinedBy(place.each, finalOf(child)) : [];
    this.consequences.push({ kind: "side-ended", side, before: this.before, into });
  }

  /** Goes on from a call or an `each` if all below it has ended. */
  resume(frame: Frame, at: Position): Frame | undefined {
    const waits = this.pauses && (at.inRegion || frame.entries.length > 0) && isAtJoin(frame);
    return hasEndedBelow(frame) && !waits ? this.leave(frame, at) : frame;
  }

  leave(frame: Frame, at: Position): Frame | undefined {
    const { place, children } = frame;
    const hub = hubOf(place, frame.names);
    if (hub !== undefined) this.before = { involved: [hub], sender: hub, hub };
    if (place.kind === "call") {
      const target = continuation(
        place,
        children.map((child) => finalOf(child)!),
      );
      return target ? this.enter(frame, place, target, at) : this.halt("unhandled-exit");
    }
    if (place.kind !== "each") throw new Error("only a call or an each has frames below it");
    const members = agentsOf(place.each.group, frame.names);
    let { names } = frame;
    for (const name of intoNames(place.each)) {
      names = bind(
        names,
        name,
        members.filter((_, i) => joinedBy(place.each, finalOf(children[i]!)).includes(name)),
      );
    }
    return this.enter({ ...frame, names }, place, place.exits.get(JOIN)!, at);
  }

  private halt(code: "empty-loop" | "unhandled-exit"): undefined {
    this.consequences.push({ kind: "halt", code });
    return undefined;
  }
}

const hasEndedBelow = ({ children }: Frame) => children.every((child) => finalOf(child) !== undefined);

const isAtJoin = (frame: Frame) => hubOf(frame.place, frame.names) !== undefined && hasEndedBelow(frame);

type Source = Pick<Place, "path" | "regions"> & Partial<Pick<Place, "kind">>;

interface Position extends Pick<Arrival, "sides" | "opening"> {
  /** The calls and `each` states passed since the last event. */
  readonly trail: readonly string[];
  /** Whether a frame above is in a region. */
  readonly inRegion: boolean;
}

export function start(charts: Charts, chart: Chart, cast: Readonly<Record<string, readonly Agent[]>>): Outcome {
  const names = new Map(
    chart.protocol.roles.map(({ name: { text }, late }) => [late ? stockOf(text) : text, sorted(cast[text] ?? [])]),
  );
  const work = new Settling(charts, { involved: [...names.values()].flat(), sender: undefined });
  work.isAlone = chart.protocol.kind === "subprotocol";
  const next = work.enter({ names, met: undefined, entries: [], children: [] }, OUTSIDE, chart.start, {
    sides: [],
    opening: [],
    trail: [],
    inRegion: false,
  });
  return { next, consequences: work.consequences };
}

/** A frame above the one that moves, and which of its children leads there. */
interface Level {
  readonly frame: Frame;
  readonly index: number;
  readonly side: Side | undefined;
}

/**
 * Every move from a configuration. With `only`, the events are those that an observer could have logged so: a hub's
 * last event in a dialogue under `within` may then also fail to arrive, which leaves the member to be dropped. And a
 * join inside a region is then a move of its own.
 */
export function moves(charts: Charts, root: Frame, only?: Only): Move[] {
  const found: Move[] = [];

  function add(
    levels: readonly Level[],
    frame: Frame,
    occurrence: Occurrence | undefined,
    interruption?: Interruption,
    lostAt?: number,
  ): void {
    const sidesAbove = (depth: number) => levels.slice(0, depth).flatMap((level) => level.side ?? []);
    const at = (depth: number) => ({
      sides: sidesAbove(depth),
      opening: [],
      trail: [],
      inRegion: levels.slice(0, depth).some((level) => level.frame.entries.length > 0),
    });
    const actor = occurrence?.sender ?? hubOf(frame.place, frame.names)!;
    const involved = occurrence ? involvedIn(occurrence) : [actor];
    const meet = (f: Frame) => ({ ...f, met: f.met && sorted([...f.met, ...involved]) });
    const work = new Settling(charts, { involved, sender: actor, event: occurrence?.step });
    work.pauses = only !== undefined;
    const interrupted = interruption?.entry.region;

    let next = occurrence
      ? work.enter(
          { ...meet(frame), names: occurrence.after },
          interrupted ? frame.place.chart.interrupts.get(interrupted)! : frame.place,
          occurrence.step.target,
          at(levels.length),
        )
      : work.leave(meet(frame), at(levels.length));
    for (let depth = levels.length - 1; next && depth >= 0; depth--) {
      const { frame: above, index, side } = levels[depth]!;
      if (depth === lostAt) next = unanswered(next);
      else if (only && occurrence && lostAt === undefined && mayBeLost(above, actor, next))
        add(levels, frame, occurrence, interruption, depth);
      if (side) work.noteEnd(above.place, side, next);
      const entries = withMembers(above.entries, involved);
      next = work.resume({ ...meet(above), entries, children: above.children.with(index, next) }, at(depth));
    }
    const unfinished = occurrence
      ? []
      : sidesOf(frame.place, frame.names).filter((_, i) => finalOf(frame.children[i]!) === undefined);
    found.push({
      occurrence,
      actor,
      involved,
      dropped: interruption?.failed ?? unfinished.flatMap((side) => side.members),
      interrupted,
      doubtful: interruption ? underDeadline(frame) : [],
      stack: [...levels.map((level) => level.frame), frame],
      sides: sidesAbove(levels.length),
      next,
      consequences: work.consequences,
    });
  }

  function visit(frame: Frame, levels: readonly Level[]): void {
    const { place, names, children } = frame;
    if ("steps" in place) for (const occurrence of occurrences(place, names, only)) add(levels, frame, occurrence);
    if ((place.kind === "each" && place.each.within) || isAtJoin(frame)) add(levels, frame, undefined);
    for (const one of interruptions(frame, only)) add(levels, frame, one.occurrence, one);
    const sides = sidesOf(place, names);
    children.forEach((child, index) => visit(child, [...levels, { frame, index, side: sides[index] }]));
  }

  visit(root, []);
  return found;
}

/** Losing an event differs from a later drop only if it would have put the member in a group. */
function mayBeLost({ place, names }: Frame, sender: Agent, dialogue: Frame): boolean {
  if (place.kind !== "each" || !place.each.within) return false;
  return hubOf(place, names) === sender && joinedBy(place.each, finalOf(dialogue)).length > 0;
}

/** A dialogue that only the deadline can end. */
function unanswered(frame: Frame): Frame {
  return { ...frame, place: { id: -1, kind: "dialogue", chart: frame.place.chart, ...OUTSIDE, steps: [] } };
}
