// What can be reached, guards aside. No enumeration of stacks can show that a call never returns, so this uses the
// finals that each protocol can end in, found as a least fixed point.
import {
  calleeOf,
  continuation,
  isEndless,
  JOIN,
  type Chart,
  type Charts,
  type EachPlace,
  type Place,
} from "./chart.js";
import { hasDeadTransition } from "./dead-code.js";
import { invokesOf } from "./frame.js";
import { terms } from "./notation.js";
import { failedIn, interruptsAround } from "./regions.js";
import type { Findings } from "./run-faults.js";

/** Stands for a dead end or an unhandled exit, which is not also a `no-exit`. */
const FAULT = "!";
/** Stands for an endless state, which spares whatever can reach it. */
const ENDLESS = "…";

const isFinal = (exit: string) => exit !== FAULT && exit !== ENDLESS;

export function product<T>(lists: readonly (readonly T[])[]): T[][] {
  return lists.reduce<T[][]>((tuples, list) => tuples.flatMap((tuple) => list.map((item) => [...tuple, item])), [[]]);
}

function mayBeEmpty({ each, chart }: EachPlace): boolean {
  return !terms(each.group).some(
    (term) => term.kind === "name" && chart.protocol.roles.some((r) => r.name.text === term.name.text && r.size !== 0),
  );
}

/** Where each place leads, and how its protocol can end from there. A failure can happen, but is no way out. */
function waysOn(charts: Charts, stuck: ReadonlySet<Place>, withFailures: boolean) {
  const places = [...charts.values()].flatMap((chart) => chart.places);
  const exits = new Map(places.map((place) => [place, new Set<string>()]));
  const calleeExits = (place: Place) =>
    invokesOf(place).map((i) => [...exits.get(calleeOf(charts, place, i).start.place)!]);

  const interruptsAt = (place: Place) =>
    interruptsAround(place).flatMap(({ steps }) => steps.filter((step) => withFailures || !failedIn(step)));

  /** Undefined for an exit that has no continuation. */
  function successors(place: Place): (Place | undefined)[] {
    return [...ordinarySuccessors(place), ...interruptsAt(place).map(({ target }) => target.place)];
  }

  function ordinarySuccessors(place: Place): (Place | undefined)[] {
    if (place.kind === "final") return [];
    if ("steps" in place) return place.steps.map((step) => step.target.place);
    const finals = calleeExits(place).map((list) => list.filter(isFinal));
    if (place.kind === "call") return product(finals).map((tuple) => continuation(place, tuple)?.place);
    const ends = place.each.within || mayBeEmpty(place) || finals.every((list) => list.length > 0);
    return ends ? [place.exits.get(JOIN)!.place] : [];
  }

  function exitsOf(place: Place): string[] {
    if (place.kind === "final") return [place.name];
    const isDeadEnd = "steps" in place && place.steps.length === 0 && interruptsAt(place).every(failedIn);
    const faulty = stuck.has(place) || isDeadEnd || calleeExits(place).flat().includes(FAULT);
    const endless = isEndless(place) || calleeExits(place).flat().includes(ENDLESS);
    return [
      ...(faulty ? [FAULT] : []),
      ...(endless ? [ENDLESS] : []),
      ...successors(place).flatMap((next) => (next ? [...exits.get(next)!] : FAULT)),
    ];
  }

  for (let changed = true; changed;) {
    changed = false;
    for (const [place, known] of exits) {
      const { size } = known;
      for (const exit of exitsOf(place)) known.add(exit);
      changed ||= known.size > size;
    }
  }

  return { successors, exits };
}

export function findReachabilityFaults(charts: Charts, { codes, visited, stuck }: Findings): void {
  const places = [...charts.values()].flatMap((chart) => chart.places);
  const { successors } = waysOn(charts, stuck, true);
  const sure = waysOn(charts, stuck, false).exits;

  function reachedIn(chart: Chart): Set<Place> {
    const reached = new Set([chart.start.place]);
    for (const place of reached) for (const next of successors(place)) if (next) reached.add(next);
    return reached;
  }

  function allEntered(chart: Chart): boolean {
    const reached = reachedIn(chart);
    const states = new Set([...reached].flatMap((place) => place.path));
    return [...chart.targets.values()].every(({ place, written }) => reached.has(place) || states.has(written.at(-1)!));
  }

  const inDialogues = new Set(places.flatMap((place) => (place.kind === "each" && place.inline) || []));
  for (const place of inDialogues) for (const next of successors(place)) if (next) inDialogues.add(next);
  for (const place of visited) {
    const judged = !inDialogues.has(place) && place.chart.protocol.finals.length > 0;
    if (judged && sure.get(place)!.size === 0) codes.add("no-exit");
  }
  for (const chart of charts.values())
    if ([...reachedIn(chart)].some((place) => isEndless(place) && [...sure.get(place)!].some(isFinal)))
      codes.add("invalid");
  if (![...charts.values()].every(allEntered)) codes.add("unreachable-state");
  if ([...charts.values()].some((chart) => hasDeadTransition(chart, reachedIn(chart)))) codes.add("dead-transition");
}
