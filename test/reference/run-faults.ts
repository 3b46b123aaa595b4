// The faults that a single run shows.
import type { State, Transition } from "../../src/syntax/tree.js";
import { calleeOf, transitionsOf, type Charts, type ChoicePlace, type Place } from "./chart.js";
import { agentsOf, bind, involvedIn, occurrences, sendersOf, type Agent, type Names } from "./events.js";
import type { Graph } from "./explore.js";
import { castOf, hubOf, invokesOf, sidesOf } from "./frame.js";
import { eventText, unique } from "./notation.js";
import { failedIn, interruptsOf } from "./regions.js";
import type { Arrival, Move, Outcome } from "./semantics.js";
import { timersOf } from "./timers.js";

export interface Findings {
  readonly codes: Set<string>;
  readonly visited: Set<Place>;
  /** The places in which some run has nothing enabled. */
  readonly stuck: Set<Place>;
}

export function admits(states: readonly State[], names: Names, agent: Agent): boolean {
  return states.every(({ among }) => !among || agentsOf(among, names).includes(agent));
}

export function overlapping(sets: readonly (readonly Agent[])[]): boolean {
  const all = sets.flat();
  return unique(all).length < all.length;
}

function disagree(choices: readonly { first: string; rest: string }[]): boolean {
  return choices.some((a) => choices.some((b) => a.first === b.first && a.rest !== b.rest));
}

export function isNondeterministic(place: Place): boolean {
  const regions = place.kind === "dialogue" ? place.path : place.regions;
  const interrupts = regions.flatMap(interruptsOf).map(({ events }) => eventText(events[0]!));
  if (overlapping([interrupts, "steps" in place ? unique(place.steps.map(({ text }) => text)) : []])) return true;
  if (place.kind === "dialogue") {
    return disagree(place.steps.map((step) => ({ first: step.text, rest: `${step.target.place.id}` })));
  }
  const applies = ({ events }: Transition) => "steps" in place && place.steps.some(({ event }) => event === events[0]);
  return place.path.some((state) =>
    disagree(
      transitionsOf(state)
        .filter(applies)
        .map(({ events, target }) => {
          const [first, ...rest] = events.map(eventText);
          return { first: first!, rest: [...rest, target.text].join(" then ") };
        }),
    ),
  );
}

/** `started` is false for a subprotocol on its own, where nobody knows who sent the event before a dialogue. */
export function findRunFaults(charts: Charts, graph: Graph, started: boolean, findings: Findings): void {
  const report = (code: string, holds: boolean) => {
    if (holds) findings.codes.add(code);
  };

  function judgeChoice(place: ChoicePlace, { names, before, opening }: Arrival): void {
    const possible = occurrences(place, names);
    const senders = unique(possible.map((occurrence) => occurrence.sender));
    const interrupts = (place.kind === "then" ? [] : place.path).flatMap(interruptsOf);
    if (possible.length === 0 && interrupts.every(failedIn)) {
      findings.codes.add(place.kind === "then" ? "too-few" : "dead-end");
      findings.stuck.add(place);
    }
    for (const sender of senders) {
      report("blind", !before.involved.includes(sender) || !admits(place.path, names, sender));
      report("blind", started && opening.some((hub) => hub !== sender && hub !== before.sender));
    }
    if (senders.length < 2) return;
    report(
      "race",
      possible.map(involvedIn).some((involved) => senders.some((sender) => !involved.includes(sender))),
    );
  }

  function judgeCalls(place: Place, names: Names): void {
    const scopes =
      place.kind === "each"
        ? sidesOf(place, names).map((s) => bind(names, place.each.member.text, s.members))
        : [names];
    for (const invoke of invokesOf(place)) {
      const { roles } = calleeOf(charts, place, invoke).protocol;
      for (const scope of scopes) {
        const given = invoke.arguments.map((argument) => agentsOf(argument, scope));
        report("overlap", overlapping(given));
        report(
          "too-few",
          given.some((agents, i) => agents.length < (roles[i]!.size ?? 1)),
        );
        report(
          "outsider",
          castOf(invoke, scope).some((agent) => !admits(place.path, names, agent)),
        );
      }
    }
  }

  function judgeArrival(arrival: Arrival): void {
    const { place, names, before } = arrival;
    findings.visited.add(place);
    for (const { event } of timersOf(arrival)) {
      report(
        "blind",
        sendersOf(event, names).some((sender) => !before.involved.includes(sender)),
      );
    }
    if ("steps" in place) return judgeChoice(place, arrival);
    judgeCalls(place, names);
    const hub = hubOf(place, names);
    if (hub === undefined) return;
    report("blind", !before.involved.includes(hub) || !admits(place.path, names, hub));
    report("overlap", overlapping([[hub], ...sidesOf(place, names).map((side) => side.members)]));
  }

  function judgeOutcome({ consequences }: Outcome): void {
    for (const consequence of consequences) {
      if (consequence.kind === "arrival") judgeArrival(consequence);
      else if (consequence.kind === "halt") findings.codes.add(consequence.code);
      else if (consequence.kind === "side-ended")
        report("blind", !consequence.before.involved.includes(consequence.side.hub));
    }
  }

  function judgeEvent({ occurrence, involved, stack, sides }: Move, dropped: readonly Agent[]): void {
    if (!occurrence) return;
    const { sender, recipients, after, step } = occurrence;
    // An `among` may use a name that this very event binds again; either reading of it admits.
    const readings = [stack.at(-1)!.names, after];
    report(
      "outsider",
      involved.some((agent) => agent !== sender && !readings.some((names) => admits(step.inside, names, agent))),
    );
    // A written event can have no third agent in a dialogue, but a notice could name one.
    const isThird = (agent: Agent) => sides.some(({ hub, members }) => agent !== hub && !members.includes(agent));
    report("invalid", step.notices.length > 0 && involved.some(isThird));
    report("overlap", overlapping(recipients));
    report(
      "dropped-recipient",
      involved.some((agent) => dropped.includes(agent)),
    );
  }

  judgeOutcome(graph.opening);
  for (const { edges, dropped } of graph.nodes) {
    for (const { move } of edges) {
      judgeEvent(move, [...dropped, ...move.dropped, ...move.doubtful]);
      judgeOutcome(move);
    }
  }
}
