// The faults of regions that a single run shows, or the text alone.
import type { File, State } from "../../src/syntax/tree.js";
import { childrenOf, transitionsOf, type Chart, type Place } from "./chart.js";
import { guardedIn, interruptersIn, type Entering, type Leaving } from "./entries.js";
import { occurrences, type Agent, type Names } from "./events.js";
import type { Graph } from "./explore.js";
import { hubOf, invokesOf, type Entry, type Frame } from "./frame.js";
import { countedBy, namesIn, pickOf, setsOf, unique } from "./notation.js";
import { failedIn, interruptersOf, interruptsOf, isRegion, keeperOf } from "./regions.js";
import { admits, overlapping } from "./run-faults.js";
import type { Move, Outcome } from "./semantics.js";

function isMisused(state: State): boolean {
  if (childrenOf(state).some(isMisused)) return true;
  if (!isRegion(state)) return state.keeper !== undefined;
  if (!state.keeper && unique(interruptersOf(state)).length > 1) return true;
  const timed = [...transitionsOf(state), ...interruptsOf(state)].filter(({ trigger }) => trigger?.kind === "after");
  if (overlapping(timed.map(({ events }) => [events[0]!.sender.text]))) return true;
  return interruptsOf(state).some(
    (interrupt) =>
      interrupt.events[0]!.anyOf || (failedIn(interrupt) && interrupt.events[0]!.sender.text !== keeperOf(state)),
  );
}

export const misusesRegions = ({ protocols }: File) => protocols.some(({ states }) => states.some(isMisused));

function usesUnboundName(place: Place, names: Names): boolean {
  const lacks = (used: readonly string[], bound: readonly string[] = []) =>
    used.some((name) => !names.has(name) && !bound.includes(name));
  const given = invokesOf(place).flatMap((invoke) => invoke.arguments.flatMap(namesIn));
  if (place.kind === "each")
    return lacks([place.each.hub.text, ...namesIn(place.each.group)]) || lacks(given, [place.each.member.text]);
  if (!("steps" in place)) return lacks(given);
  return place.steps.some(({ event: { sender, anyOf, acts }, trigger }) => {
    const first = [...countedBy(trigger), failedIn({ trigger }) ?? [], anyOf ?? []].flat().flatMap(namesIn);
    const bound = (count: number) => [
      sender.text,
      ...acts.slice(0, count).flatMap((act) => pickOf(act)?.name.text ?? []),
    ];
    return (
      lacks(anyOf ? first : [...first, sender.text]) ||
      acts.some((act, at) => lacks(setsOf(act).flatMap(namesIn), bound(at)))
    );
  });
}

/** `started` is false for a subprotocol on its own, whose way into its first regions is judged where it is called. */
export function findRegionFaults(file: File, graph: Graph, started: boolean, codes: Set<string>): void {
  const report = (code: string, holds: boolean) => {
    if (holds) codes.add(code);
  };
  const isStream = ({ protocol }: Chart, message: string) =>
    [...protocol.messages, ...file.messages].some(({ name, stream }) => stream && name.text === message);

  function judgeCrossing({ entries, before: { event, involved, sender, hub } }: Entering | Leaving): void {
    for (const { keeper } of entries) {
      if (!event) report("bypassed-keeper", hub !== undefined && hub !== keeper);
      else if (sender !== keeper) report("bypassed-keeper", involved.length !== 2 || !involved.includes(keeper));
    }
    const streams = event?.event.acts.some(
      (act) => act.kind === "send" && isStream(event.target.place.chart, act.message.text),
    );
    report("bypassed-keeper", streams === true);
  }

  function judgeEntry(entry: Entry, { chart, before }: Entering): void {
    const { region, names, keeper } = entry;
    const place = chart.interrupts.get(region)!;
    if (keeper === "" || usesUnboundName(place, names)) return report("unknown-name", true);
    const isInformed = (agent: Agent) =>
      before.event ? before.involved.includes(agent) : agent === keeper || (!started && before.hub === undefined);
    report(
      "blind",
      interruptersIn(entry).some((agent) => !isInformed(agent) || !admits(place.path, names, agent)),
    );
    report("overlap", overlapping([[keeper], ...guardedIn(entry)]));
    const possible = occurrences(place, names);
    report(
      "too-few",
      place.steps.some((step) => !possible.some((one) => one.step === step)),
    );
  }

  function judgeOutcome({ consequences }: Outcome): void {
    for (const one of consequences) {
      if (one.kind === "arrival") report("unknown-name", usesUnboundName(one.place, one.names));
      if (one.kind === "entering" || one.kind === "leaving") judgeCrossing(one);
      if (one.kind === "entering") for (const entry of one.entries) judgeEntry(entry, one);
    }
  }

  /** A region has no members until an event enters it, or happens in it. */
  function judgeFirstSender({ stack, actor, interrupted }: Move): void {
    const unopened = stack.flatMap(({ entries }) => entries).filter(({ members }) => members.length === 0);
    report("bypassed-keeper", !interrupted && unopened.some(({ keeper }) => keeper !== actor));
  }

  /** `keepers` and `protocols` are of the regions around the frame, and `hubs` of the deadlines. */
  function judgeNesting(frame: Frame, keepers: Agent[], hubs: Agent[], protocols: string[]): void {
    const { place, names, entries, children, met } = frame;
    report("invalid", met !== undefined && protocols.includes(place.chart.name));
    keepers = [...keepers, ...entries.map(({ keeper }) => keeper)];
    if (place.kind === "each" && place.each.within) hubs = [...hubs, hubOf(place, names)!];
    report("invalid", keepers.length > 0 && unique([...keepers, ...hubs]).length > 1);
    if (entries.length > 0) protocols = [...protocols, place.chart.name];
    for (const child of children) judgeNesting(child, keepers, hubs, protocols);
  }

  judgeOutcome(graph.opening);
  for (const { frame, edges } of graph.nodes) {
    judgeNesting(frame, [], [], []);
    for (const { move } of edges) {
      judgeOutcome(move);
      judgeFirstSender(move);
    }
  }
}
