// What one agent sees of a move, and what it may do next, as text that can be compared.
import type { AgentSet } from "../../src/syntax/tree.js";
import type { Chart } from "./chart.js";
import { guardedIn, interruptersIn, marksOf, type Entering, type Leaving, type Mark } from "./entries.js";
import { agentsOf, noticesOf, occurrences, sendersOf, type Agent, type Names, type Occurrence } from "./events.js";
import type { Edge, Graph } from "./explore.js";
import { hubOf, invokesOf, sidesOf, type Entry, type Frame, type Side } from "./frame.js";
import { fixedRoles } from "./late.js";
import { neededRoles } from "./need.js";
import { countedBy, isNaming, namesIn, pickOf, setsOf, setText, sorted, terms, unique } from "./notation.js";
import { failedIn } from "./regions.js";
import type { Move } from "./semantics.js";
import { timersOf } from "./timers.js";

/** One act as its recipients see it: the word, and the names that it goes to with the agents behind each. */
function actSeen({ step: { event }, sender, scopes }: Occurrence, index: number): string {
  const act = event.acts[index]!;
  const names = scopes[index]!;
  if (act.kind === "decides") return `decides:${act.word.text}`;
  const word = act.kind === "send" ? act.message.text : "picks:";
  const pick = pickOf(act);
  if (pick) return `${word}>${pick.name.text}=${names.get(pick.name.text)!.join()}`;
  const to = setsOf(act)
    .flatMap(terms)
    .filter((term) => setText(term) !== event.sender.text || !agentsOf(term, names).includes(sender));
  return `${word}>${sorted(to.map((term) => `${setText(term)}=${agentsOf(term, names).join()}`)).join(";")}`;
}

function rolesOf({ place }: Frame): string[] {
  return fixedRoles(place.chart.protocol);
}

function castText(frame: Frame, roles: readonly string[]): string {
  return `${frame.place.chart.shownAs}(${roles.map((role) => `${role}=${frame.names.get(role)!.join()}`).join(";")})`;
}

/** One thing that an agent sees of a move, and what the move sets off before it sees the next. */
export interface Seen extends Pick<Move, "consequences"> {
  readonly text: string;
}

export class Viewer {
  private readonly agent: Agent;
  /** Its late role, if it has one. */
  private readonly late: string[];
  private readonly needs = new Map<Chart, Map<string, Set<string>>>();
  /** Per protocol, how this agent has met each role cast. A role with one casting tells no two runs apart. */
  private readonly castings = new Map<string, Set<string>>();

  constructor(agent: Agent, graphs: readonly Graph[]) {
    this.agent = agent;
    this.late = (graphs[0]?.nodes[0]?.frame.place.chart.protocol.roles ?? []).flatMap(({ name, late }) =>
      late && graphs[0]!.cast[name.text]!.includes(agent) ? name.text : [],
    );
    const edges = graphs.flatMap((graph) => graph.nodes.flatMap((node) => node.edges));
    const frames = edges.flatMap(({ move }) => (move.involved.includes(agent) ? move.stack : []));
    for (const frame of new Map(frames.map((f) => [f.names, f])).values()) {
      for (const role of rolesOf(frame)) {
        const key = `${frame.place.chart.shownAs}.${role}`;
        this.castings.set(key, (this.castings.get(key) ?? new Set<string>()).add(frame.names.get(role)!.join()));
      }
    }
  }

  /** Who plays the roles that it may need, from the innermost call outwards, with no hint of the depth. */
  private told({ stack }: Move): string {
    const casts = stack.toReversed().map((frame) => {
      const { chart } = frame.place;
      if (!this.needs.has(chart)) this.needs.set(chart, neededRoles(chart));
      const own = rolesOf(frame).filter((role) => frame.names.get(role)!.includes(this.agent));
      if (chart === stack[0]!.place.chart) own.push(...this.late);
      const needed = (role: string) => own.some((mine) => this.needs.get(chart)!.get(mine)!.has(role));
      const roles = rolesOf(frame).filter(
        (role) => needed(role) && this.castings.get(`${chart.shownAs}.${role}`)!.size > 1,
      );
      return roles.length > 0 ? castText(frame, roles) : "";
    });
    return unique(casts).join("");
  }

  /** A hub knows which of its dialogues something belongs to. */
  private dialogue(sides: readonly Side[]): string {
    return sides.map((side) => (side.hub === this.agent ? `[${side.members.join()}]` : "")).join("");
  }

  private heading({ sides, stack, actor }: Move, { step }: Occurrence): string {
    return `${this.dialogue(sides)}${stack.at(-1)!.place.chart.shownAs} ${step.event.sender.text}=${actor}`;
  }

  private sending(move: Move, occurrence: Occurrence): string {
    const begun = move.stack.filter((frame) => frame.met?.length === 0).map((frame) => castText(frame, rolesOf(frame)));
    const acts = occurrence.scopes.map((_, i) => actSeen(occurrence, i));
    const notices = noticesOf(occurrence).map(({ to, label, agents }) => `notice:${label}>${to}=${agents.join()}`);
    return `${begun.join("")} ${this.heading(move, occurrence)} ${[...acts, ...notices].toSorted().join("&")}`;
  }

  /** What a move adds to the agent's view, in order. A mark comes with the event only if that itself ends the regions. */
  sees(move: Move): Seen[] {
    const { involved, consequences, stack, actor, interrupted } = move;
    const marks = marksOf(move, this.agent);
    const sights = marks.map((mark) => ({ text: this.markSeen(mark), from: consequences.indexOf(mark.leaving) }));
    if (involved.includes(this.agent)) {
      const along = marks[0] && marks[0].leaving.by !== "end" ? sights.shift()!.text : "";
      // An interrupt's sender knows what it does, and asks the keeper.
      const keeper = stack.at(-1)!.entries.find(({ region }) => region === interrupted)?.keeper;
      const asked = interrupted && [keeper, actor].includes(this.agent) ? ` interrupts ${interrupted.name.text}` : "";
      sights.unshift({ text: this.eventSeen(move) + along + asked, from: 0 });
    }
    return sights.map(({ text, from }, at) => ({
      text,
      consequences: consequences.slice(at === 0 ? 0 : from, sights[at + 1]?.from),
    }));
  }

  private markSeen({ leaving: { sides, chart, by }, regions }: Mark): string {
    const names = regions.map(({ name }) => name.text).join();
    return ` ${this.dialogue(sides)}${chart.shownAs} ${by === "interrupt" ? "interrupted" : "over"} ${names}`;
  }

  private eventSeen(move: Move): string {
    const { occurrence } = move;
    if (!occurrence) return `${this.dialogue(move.sides)} drops ${move.dropped.join()}`;
    if (move.actor === this.agent) return `${this.sending(move, occurrence)} as ${occurrence.step.text}`;
    const own = occurrence.recipients.flatMap((to, i) => (to.includes(this.agent) ? actSeen(occurrence, i) : []));
    // A notice does not show who else gets it.
    for (const { to, label, agents } of noticesOf(occurrence))
      if (agents.includes(this.agent)) own.push(`notice:${label}>${to}`);
    return `${this.heading(move, occurrence)} ${own.toSorted().join("&")} ${this.told(move)}`;
  }

  /** Which call a move is in: those that the agent has already seen an event of, and those that are new to it. */
  callOf({ stack }: Move): string {
    return stack
      .map(({ met, place }) => (met ? place.chart.shownAs + (met.includes(this.agent) ? "/" : "*") : ""))
      .join("");
  }

  /** Those of the regions that it keeps or may interrupt. */
  private own({ entries }: Entering | Leaving): Entry[] {
    return entries.filter((entry) => [entry.keeper, ...interruptersIn(entry)].includes(this.agent));
  }

  /** It must know when its regions begin and end, what it may interrupt them with, and whose failure it handles. */
  private duties(crossing: Entering | Leaving): string[] {
    const { kind, chart, sides } = crossing;
    return this.own(crossing).flatMap((entry) => {
      const region = `${kind} ${this.dialogue(sides)}${chart.shownAs}.${entry.region.name.text}`;
      if (kind === "leaving") return region;
      const deeds = occurrences(chart.interrupts.get(entry.region)!, entry.names)
        .filter(({ sender, step }) => sender === this.agent && !isNaming(step.event))
        .map((occurrence) => occurrence.scopes.map((_, i) => actSeen(occurrence, i)).join("&"));
      const guarded = entry.keeper === this.agent ? guardedIn(entry).map((agents) => `failed ${agents.join()}`) : [];
      return [region, ...[...deeds, ...guarded].map((deed) => `${region} ${deed}`)];
    });
  }

  /** All that the agent may do straight after a move. */
  options({ to }: Edge, { consequences }: Seen): string {
    const options: string[] = [];
    for (const { move: next } of to!.edges) {
      if (next.actor !== this.agent || !next.occurrence || next.interrupted) continue;
      const { trigger, event, text, notices } = next.occurrence.step;
      // Who is left to be named is a bound of the search. `needed` covers the other names of such an event.
      const deed = isNaming(event) ? text + JSON.stringify(notices) : this.sending(next, next.occurrence);
      options.push(`${trigger?.kind === "after" ? trigger.duration.milliseconds : ""} ${deed}`);
    }
    for (const consequence of consequences) {
      if (consequence.kind === "side-ended" && consequence.side.hub === this.agent) {
        options.push(...consequence.into.map((group) => `sort ${consequence.side.members.join()} into ${group}`));
      }
      if (consequence.kind === "entering" || consequence.kind === "leaving") options.push(...this.duties(consequence));
      if (consequence.kind !== "arrival") continue;
      const { place, names, sides } = consequence;
      for (const { event, milliseconds } of timersOf(consequence)) {
        if (!sendersOf(event, names).includes(this.agent)) continue;
        const words = event.acts.map((act) => (act.kind === "send" ? act.message.text : act.kind));
        options.push(`restart ${this.dialogue(sides)} ${milliseconds} ${sorted(words).join()}`);
      }
      const deadline = place.kind === "each" ? place.each.within?.milliseconds : undefined;
      for (const side of sidesOf(place, names)) {
        if (side.hub === this.agent) options.push(`start ${side.members.join()} within ${deadline}`);
      }
    }
    return sorted(options).join("\n");
  }

  /** The sets with bound names in them that the agent needs straight after a move, each with its value. */
  needed({ move, to }: Edge): [string, string][] {
    const needed: [string, string][] = [];
    const need = (frame: Pick<Frame, "place" | "names">, sides: readonly Side[], set: AgentSet, counted = false) => {
      const { chart } = frame.place;
      if (namesIn(set).every((name) => fixedRoles(chart.protocol).includes(name))) return;
      const agents = agentsOf(set, frame.names);
      const key = `${this.dialogue(sides)}${chart.shownAs} ${counted} ${setText(set)}`;
      needed.push([key, counted ? `${agents.length}` : agents.join()]);
    };
    const passOn = (frame: Pick<Frame, "place" | "names">, sides: readonly Side[], index?: number) => {
      if (frame.place.kind !== "call") return;
      const invokes = invokesOf(frame.place).filter((_, i) => index === undefined || i === index);
      for (const set of invokes.flatMap((invoke) => invoke.arguments)) need(frame, sides, set);
    };
    const bindsNone = (set: AgentSet, before: Names, now: Names) =>
      namesIn(set).every((n) => before.get(n) === now.get(n));

    for (const { move: next } of to!.edges) {
      const { occurrence, stack, sides } = next;
      if (next.actor !== this.agent || !occurrence || next.interrupted) continue;
      const frame = stack.at(-1)!;
      for (const [i, act] of occurrence.step.event.acts.entries()) {
        for (const term of setsOf(act).flatMap(terms)) {
          if (bindsNone(term, frame.names, occurrence.scopes[i]!)) need(frame, sides, term);
        }
      }
      for (const { to } of occurrence.step.notices) {
        const { span } = occurrence.step.event;
        const set: AgentSet = { kind: "name", name: { text: to, span }, span };
        if (bindsNone(set, frame.names, occurrence.after)) need(frame, sides, set);
      }
      for (const [i, callee] of stack.entries()) {
        if (callee.met?.length === 0) passOn(stack[i - 1]!, sides, stack[i - 1]!.children.indexOf(callee));
      }
    }
    for (const entering of move.consequences) {
      if (entering.kind !== "entering") continue;
      for (const { region, names, keeper } of this.own(entering)) {
        const place = entering.chart.interrupts.get(region)!;
        for (const step of place.steps) {
          const { event } = step;
          const sets = sendersOf(event, names).includes(this.agent) ? event.acts.flatMap(setsOf).flatMap(terms) : [];
          if (keeper === this.agent && failedIn(step)) sets.push(failedIn(step)!);
          const picked = event.acts.flatMap((act) => pickOf(act)?.name.text ?? []);
          for (const set of sets)
            if (!namesIn(set).some((name) => picked.includes(name))) need({ place, names }, entering.sides, set);
        }
      }
    }
    for (const arrival of move.consequences) {
      if (arrival.kind !== "arrival") continue;
      const { place, names, sides } = arrival;
      for (const { event, trigger } of "steps" in place ? place.steps : []) {
        if (sendersOf(event, names).includes(this.agent))
          countedBy(trigger).forEach((set) => need(arrival, sides, set, true));
      }
      if (hubOf(place, names) !== this.agent) continue;
      if (place.kind === "each") need(arrival, sides, place.each.group);
      passOn(arrival, sides);
    }
    return needed;
  }
}
