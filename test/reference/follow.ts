// Replays a logged conversation against the joint protocol.
import type { File } from "../../src/syntax/tree.js";
import { chartsOf, type Chart, type Charts, type Notice } from "./chart.js";
import { interruptersIn } from "./entries.js";
import { agentsOf, noticesOf, sendersOf, type Occurrence } from "./events.js";
import { explore, withDefaults, type Bounds, type Cast } from "./explore.js";
import { finalOf, framesOf, numbering, type Entry, type Frame } from "./frame.js";
import { MarkLog, type MarksSeen } from "./mark-log.js";
import { completedCharts, type Completion } from "./notices.js";
import { pickOf, sorted } from "./notation.js";
import { moves, start, type Move } from "./semantics.js";

const MOST_CONFIGURATIONS = 100_000;
/** Deadlines and notices can go round with no event in the log. */
const MOST_NOTICES = 10_000;

/** Leaves only the deadlines and joins among the moves. */
const NO_EVENT = { from: "" };

export interface LoggedEvent {
  readonly from: string;
  /** Every send, in the order written, even one that reaches nobody. */
  readonly sends: readonly { readonly message: string; readonly to: readonly string[] }[];
  readonly decides?: readonly string[];
  /** Every name that `one` or `some` binds. */
  readonly picks?: Readonly<Record<string, readonly string[]>>;
  /** By agent, the notices that it gets. A log has this in every event, or else leaves out all that concerns notices. */
  readonly notices?: Readonly<Record<string, readonly Notice[]>>;
  /** Whether it is the first event of an interrupt, if the log knows. */
  readonly interrupt?: boolean;
}

/** What else is known of a conversation with regions. */
export interface Observed {
  /**
   * The agents that died, were cut off or were dropped by a `failed`. Their last events may not have happened, and a
   * `failed` needs one of them. Without the list, every event has happened and anyone may have failed.
   */
  readonly failed?: readonly string[];
  /** By agent, for each mark that it has seen, whether that was an interrupt's. */
  readonly marks?: Readonly<Record<string, readonly boolean[]>>;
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
  /** How many notices may have been sent, one for each agent reached: so far, and in the runs that are complete. */
  readonly notices: { readonly soFar: Set<number>; readonly complete: Set<number> };
  /** The agents that may have had a written event to send, once the conversation was open. */
  readonly choosers: Set<string>;
  /** The agents that a `failed` may have dropped. */
  readonly failed: Set<string>;
  /** Those of `Observed.marks` that have seen a mark which was not due, or have missed one and yet been involved again. */
  readonly wrongMarks: readonly string[];
  /** For each configuration that fits, the regions that are open, outermost first. */
  readonly entries: readonly (readonly Entry[])[];
  /** The agents that the next event can involve, unless it is an interrupt. */
  next(): Set<string>;
}

export function logged({
  step,
  sender,
  recipients,
  after,
}: Occurrence): Required<Omit<LoggedEvent, "notices" | "interrupt">> {
  const { acts } = step.event;
  const bound = acts.flatMap((act) => pickOf(act)?.name.text ?? []);
  return {
    from: sender,
    sends: acts.flatMap((act, i) => (act.kind === "send" ? { message: act.message.text, to: recipients[i]! } : [])),
    decides: acts.flatMap((act) => (act.kind === "decides" ? act.word.text : [])),
    picks: Object.fromEntries(bound.map((name) => [name, after.get(name)!])),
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

const noticesText = (entries: readonly (readonly [string, Notice])[]) =>
  sorted(entries.map(([agent, { to, label }]) => JSON.stringify([agent, to, label]))).join();

const noticesSent = (occurrence: Occurrence) =>
  noticesOf(occurrence).flatMap((notice) => notice.agents.map((agent) => [agent, notice] as const));

function hasNotices(occurrence: Occurrence, { notices }: LoggedEvent): boolean {
  const entries = Object.entries(notices ?? {}).flatMap(([agent, held]) => held.map((one) => [agent, one] as const));
  return !notices || noticesText(entries) === noticesText(noticesSent(occurrence));
}

/** The runs that fit the log so far and have come to one configuration. */
interface Fit {
  readonly frame: Frame | undefined;
  readonly taken: Set<number>;
  readonly notices: Set<number>;
  readonly failed: Set<string>;
  readonly marks: MarksSeen;
  /** The links on which an event was lost, and so all that came after it. */
  readonly cut: readonly string[];
}

const linksOf = ({ from, sends, notices = {} }: LoggedEvent) =>
  [...sends.flatMap(({ to }) => to), ...Object.keys(notices)].map((to) => JSON.stringify([from, to]));

function chartNamed(charts: Charts, protocol: string): Chart {
  const chart = charts.get(protocol);
  if (!chart) throw new Error(`there is no protocol ${protocol}`);
  return chart;
}

/** With a `completion`, it follows the completed protocol. */
export function follow(
  file: File,
  protocol: string,
  cast: Cast,
  events: readonly LoggedEvent[],
  completion?: Completion,
  observed: Observed = {},
): Followed {
  const charts = completion ? completedCharts(file, completion) : chartsOf(file);
  const numberOf = numbering();
  const logsNotices = events.some(({ notices }) => notices);
  const hasFailed = (agent: string) => observed.failed?.includes(agent) === true;
  const markLog = new MarkLog(observed.marks ?? {}, hasFailed);
  type Possible = Map<string, Fit>;
  const choosers = new Set<string>();

  function keep(possible: Possible, from: Omit<Fit, "frame">, frame: Frame | undefined, move?: Move): void {
    const { cut } = from;
    const key = `${frame ? numberOf(frame) : -1} ${cut.join()}`;
    if (!possible.has(key))
      possible.set(key, { frame, cut, taken: new Set(), notices: new Set(), failed: new Set(), marks: new Set() });
    const { taken, notices, failed, marks } = possible.get(key)!;
    const occurrence = move?.occurrence;
    for (const agent of [...from.failed, ...(move?.interrupted ? move.dropped : [])]) failed.add(agent);
    for (const seen of move ? markLog.after(from.marks, move) : from.marks) marks.add(seen);
    for (const offset of from.taken) taken.add(offset);
    if (occurrence?.step.event.acts.length) taken.add(occurrence.step.event.span.start);
    const reached = occurrence ? new Set(noticesSent(occurrence).map(([agent]) => agent)).size : 0;
    for (const count of Array.from(from.notices)) if (count <= MOST_NOTICES) notices.add(count + reached);
  }

  /** Deadlines, joins, and the notices of their own where the log leaves those out. */
  function unlogged(frame: Frame): Move[] {
    const senders = framesOf(frame).flatMap(({ place, names }) =>
      place.kind === "notice" && !logsNotices ? sendersOf(place.steps[0]!.event, names) : [],
    );
    const own = sorted(senders).flatMap((from) => moves(charts, frame, { from }));
    return [
      ...moves(charts, frame, NO_EVENT),
      ...own.filter(({ occurrence }) => occurrence?.step.event.acts.length === 0),
    ];
  }

  /** Any number of the moves that are not logged may have happened. */
  function passUnlogged(possible: Possible): Possible {
    for (let changed = true; changed;) {
      const weight = () =>
        [...possible.values()].reduce(
          (sum, { taken, notices, failed, marks }) => sum + taken.size + notices.size + failed.size + marks.size,
          0,
        );
      const before = weight();
      for (const fit of possible.values()) {
        for (const move of fit.frame ? unlogged(fit.frame) : []) keep(possible, fit, move.next, move);
        if (possible.size > MOST_CONFIGURATIONS) throw new Error("the log fits too many configurations to follow");
      }
      changed = weight() > before;
    }
    return possible;
  }

  function noteChoosers(possible: Possible): void {
    for (const { frame } of possible.values())
      for (const { place, names, entries } of frame ? framesOf(frame) : []) {
        const steps = "steps" in place && place.kind !== "notice" ? place.steps : [];
        const senders = steps.flatMap(({ event }) => sendersOf(event, names));
        for (const sender of [...senders, ...entries.flatMap(interruptersIn)]) choosers.add(sender);
      }
  }

  const ordinaryMoves = (frames: readonly Frame[]) =>
    frames.flatMap((frame) => moves(charts, frame)).filter(({ occurrence, interrupted }) => occurrence && !interrupted);

  const droppable: Set<string>[] = [];
  function resultOf(possible: Possible, failedAt?: number): Followed {
    const fits = [...possible.values()];
    const complete = failedAt === undefined ? fits.filter(({ frame }) => frame && finalOf(frame) !== undefined) : [];
    const frames = fits.flatMap(({ frame }) => frame ?? []);
    const counts = (some: Fit[]) => new Set(some.flatMap(({ notices }) => [...notices]));
    return {
      ok: failedAt === undefined,
      ...(failedAt !== undefined && { failedAt }),
      finals: new Set(complete.map(({ frame }) => finalOf(frame!)!)),
      taken: new Set(fits.flatMap(({ taken }) => [...taken])),
      droppable,
      notices: { soFar: counts(fits), complete: counts(complete) },
      choosers,
      entries: frames.map((frame) => framesOf(frame).flatMap(({ entries }) => entries)),
      next: () => new Set(ordinaryMoves(frames).flatMap(({ involved }) => involved)),
      failed: new Set(fits.flatMap(({ failed }) => [...failed])),
      wrongMarks: failedAt === undefined ? markLog.wrong(fits.map(({ marks }) => marks)) : [],
    };
  }

  let possible: Possible = new Map();
  const first = {
    taken: new Set<number>(),
    notices: new Set([0]),
    failed: new Set<string>(),
    marks: markLog.start(),
    cut: [],
  };
  keep(possible, first, start(charts, chartNamed(charts, protocol), cast).next);
  passUnlogged(possible);
  for (const [index, event] of events.entries()) {
    const text = textOf(event);
    const next: Possible = new Map();
    const members = new Set<string>();
    droppable.push(members);
    const links = linksOf(event);
    for (const fit of possible.values()) {
      // An event that has reached only some of its recipients counts as one that has happened.
      if (hasFailed(event.from)) keep(next, { ...fit, cut: sorted([...fit.cut, ...links]) }, fit.frame);
      if (links.length > 0 && links.every((link) => fit.cut.includes(link))) continue;
      for (const move of fit.frame ? moves(charts, fit.frame, event) : []) {
        const { occurrence, stack, interrupted, dropped } = move;
        if (!occurrence || textOf(logged(occurrence)) !== text || !hasNotices(occurrence, event)) continue;
        if (event.interrupt === !interrupted) continue;
        if (observed.failed && dropped.length > 0 && !dropped.some(hasFailed)) continue;
        keep(next, fit, move.next, move);
        for (const { place, names } of stack)
          if (place.kind === "each" && place.each.within)
            agentsOf(place.each.group, names).forEach((one) => members.add(one));
      }
    }
    if (next.size === 0) return resultOf(possible, index);
    possible = passUnlogged(next);
    noteChoosers(possible);
  }
  return resultOf(possible);
}

/** The source offsets of the events that some run with this cast takes, within the bounds. */
export function reachableEvents(file: File, protocol: string, cast: Cast, bounds?: Bounds): Set<number> {
  const { nodes } = explore(chartsOf(file), chartNamed(chartsOf(file), protocol), cast, withDefaults(bounds));
  return new Set(
    nodes.flatMap(({ edges }) => edges.flatMap(({ move }) => move.occurrence?.step.event.span.start ?? [])),
  );
}
