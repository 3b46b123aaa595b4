// The places where a run can be, with nesting, `then` and inline dialogues flattened.
import type * as tree from "../../src/syntax/tree.js";
import { eventText } from "./notation.js";
import { interruptsOf, isRegion, keptBy } from "./regions.js";

export interface Chart {
  readonly name: string;
  /** The name that its labels show. Two variants that can meet in one conversation differ in it. */
  shownAs: string;
  readonly protocol: tree.Protocol;
  readonly places: Place[];
  /** Where each state or final leads, by name. */
  readonly targets: Map<string, Target>;
  start: Target;
  /** For each region, a place just outside it whose steps are its interrupts. No run rests there. */
  readonly interrupts: Map<tree.State, ChoicePlace>;
  /** By the source offset of an invoke, the key in `Charts` of what it calls, if that is not its name. */
  readonly callees: Map<number, string>;
}

export interface Notice {
  /** A role, or a bound name as it stands after the event. */
  readonly to: string;
  readonly label: number;
}

export interface Target {
  readonly place: Place;
  /** The state as written and those around it, outermost first. */
  readonly written: readonly tree.State[];
}

export interface Step {
  readonly event: tree.Event;
  readonly text: string;
  readonly trigger: tree.Trigger | undefined;
  readonly target: Target;
  /** The states that the event stays inside. */
  readonly inside: readonly tree.State[];
  readonly notices: readonly Notice[];
}

interface Common {
  readonly id: number;
  readonly chart: Chart;
  /** The states that it is in, outermost first. */
  readonly path: readonly tree.State[];
  /** The regions that it is in, outermost first. Those around a dialogue belong to its `each`. */
  readonly regions: readonly tree.State[];
}

export interface ChoicePlace extends Common {
  readonly kind: "plain" | "then" | "dialogue" | "notice" | "interrupts";
  readonly steps: Step[];
}

export interface CallPlace extends Common {
  readonly kind: "call";
  readonly call: tree.Call;
  /** By the callee's final, or for parallel calls by the index of the line. */
  readonly exits: Map<string, Target>;
}

export interface EachPlace extends Common {
  readonly kind: "each";
  readonly each: tree.Each;
  /** Its one exit, which is `JOIN`. */
  readonly exits: Map<string, Target>;
  /** Where an inline dialogue starts. */
  inline?: Place;
}

/** The end of an inline dialogue is a final too, named after its `into`. */
export interface FinalPlace extends Common {
  readonly kind: "final";
  readonly name: string;
}

export type Place = ChoicePlace | CallPlace | EachPlace | FinalPlace;
export type Charts = ReadonlyMap<string, Chart>;

export const JOIN = "join";

/** Where a call, or the conversation, comes from. */
export const OUTSIDE = { path: [], regions: [] };

const cache = new WeakMap<tree.File, Charts>();

export function chartsOf(file: tree.File): Charts {
  let ids = 0;
  if (!cache.has(file))
    cache.set(file, new Map(file.protocols.map((p) => [p.name.text, flatten(file, p, () => ids++)])));
  return cache.get(file)!;
}

export function calleeOf(charts: Charts, { chart }: Place, { span, protocol }: tree.Invoke): Chart {
  return charts.get(chart.callees.get(span.start) ?? protocol.text)!;
}

/** The states whose timers start afresh on a move to a target. */
export function enteredBy(from: Pick<Place, "path" | "regions">, target: Target): tree.State[] {
  const { place, written } = target;
  const region = place.regions[keptBy(from.regions, target).length];
  const below = Math.min(
    written.length === 0 ? Infinity : written.length - 1,
    region ? place.path.indexOf(region) : Infinity,
  );
  return place.path.filter((state, i) => i >= below || !from.path.includes(state));
}

export const isEndless = ({ path }: Place) => path.some(({ endless }) => endless);

export function childrenOf(state: tree.State): readonly tree.State[] {
  return state.body.kind === "choice" ? state.body.states : [];
}

export function statesIn(states: readonly tree.State[]): tree.State[] {
  return states.flatMap((one) => [one, ...statesIn(childrenOf(one))]);
}

export function transitionsOf(state: tree.State): readonly tree.Transition[] {
  return state.body.kind === "choice" ? state.body.transitions : [];
}

export function shared(a: readonly tree.State[], b: readonly tree.State[]): tree.State[] {
  return a.filter((state) => b.includes(state));
}

export function flatten(file: tree.File, protocol: tree.Protocol, nextId: () => number): Chart {
  const targets = new Map<string, Target>();
  const chart: Chart = {
    name: protocol.name.text,
    shownAs: protocol.name.text,
    protocol,
    places: [],
    targets,
    start: undefined!,
    interrupts: new Map(),
    callees: new Map(),
  };
  const initialOf = (states: readonly tree.State[]) => targets.get(states.find((s) => s.initial)!.name.text)!;
  const common = (path: Place["path"], regions: Place["regions"] = path.filter(isRegion)) => ({
    id: nextId(),
    chart,
    path,
    regions,
  });
  const add = (place: Place) => (chart.places.push(place), place);

  function declare(state: tree.State, around: readonly tree.State[]): void {
    const path = [...around, state];
    const { body } = state;
    childrenOf(state).forEach((child) => declare(child, path));
    let place: Place;
    if (body.kind === "call") place = add({ ...common(path), kind: "call", call: body, exits: new Map() });
    else if (body.kind === "each") place = add({ ...common(path), kind: "each", each: body, exits: new Map() });
    else if (body.states.length > 0) place = initialOf(body.states).place;
    else place = add({ ...common(path), kind: "plain", steps: [] });
    targets.set(state.name.text, { place, written: path });
    if (!isRegion(state)) return;
    chart.interrupts.set(state, { ...common(path, around.filter(isRegion)), kind: "interrupts", steps: [] });
  }

  function step(event: tree.Event, trigger: Step["trigger"], target: Target, inside: Step["inside"]): Step {
    return { event, text: eventText(event), trigger, target, inside, notices: [] };
  }

  /** A place inside `path` that no name leads to. */
  function unnamed(
    kind: "then" | "dialogue",
    path: Place["path"],
    steps: Step[],
    regions: Place["regions"] = [],
  ): Target {
    return { place: add({ ...common(path, regions), kind, steps }), written: [] };
  }

  const chains = new Map<string, Target>();
  /** A chain stays in the `regions` until its last event. */
  function afterFirstEvent(transition: tree.Transition, writtenIn: Place["path"], regions: Place["regions"]): Target {
    const key = `${transition.span.start} ${regions.at(-1)?.name.text}`;
    if (!chains.has(key)) {
      let target = targets.get(transition.target.text)!;
      const path = shared(writtenIn, target.written);
      for (const event of transition.events.slice(1).toReversed()) {
        target = unnamed("then", path, [step(event, undefined, target, path)], regions);
      }
      chains.set(key, target);
    }
    return chains.get(key)!;
  }

  function inherit({ path, steps, regions }: ChoicePlace): void {
    for (let depth = path.length; depth > 0; depth--) {
      const overridden = new Set(steps.map((s) => s.text));
      for (const transition of transitionsOf(path[depth - 1]!)) {
        const event = transition.events[0]!;
        if (overridden.has(eventText(event))) continue;
        const inside = shared(path, targets.get(transition.target.text)!.written);
        steps.push(step(event, transition.trigger, afterFirstEvent(transition, path.slice(0, depth), regions), inside));
      }
    }
  }

  function interrupt({ path, steps, regions }: ChoicePlace): void {
    for (const transition of interruptsOf(path.at(-1)!)) {
      const inside = shared(path, targets.get(transition.target.text)!.written);
      steps.push(step(transition.events[0]!, transition.trigger, afterFirstEvent(transition, path, regions), inside));
    }
  }

  function inline({ path, each: { dialogue } }: EachPlace): Place | undefined {
    if (dialogue.kind === "call") return undefined;
    const ends = new Map<string, Target>();
    const steps = dialogue.branches.map(({ event, after, into }) => {
      const name = into?.text ?? "";
      if (!ends.has(name)) ends.set(name, { place: add({ ...common(path, []), kind: "final", name }), written: [] });
      return step(event, after && { kind: "after", duration: after, span: after.span }, ends.get(name)!, path);
    });
    const branches = unnamed("dialogue", path, steps);
    if (!dialogue.opening) return branches.place;
    return unnamed("dialogue", path, [step(dialogue.opening, undefined, branches, path)]).place;
  }

  function link({ call: { invokes, continuations }, exits }: CallPlace): void {
    if (invokes.length > 1)
      return continuations!.forEach(({ target }, at) => exits.set(`${at}`, targets.get(target.text)!));
    for (const { name } of file.protocols.find((one) => one.name.text === invokes[0]!.protocol.text)?.finals ?? []) {
      const word = continuations ? continuations.find(({ ending }) => matches(ending, [name.text]))?.target : name;
      const target = word && targets.get(word.text);
      if (target && (continuations || target.place.kind === "final")) exits.set(name.text, target);
    }
  }

  protocol.states.forEach((state) => declare(state, []));
  for (const { name } of protocol.finals) {
    targets.set(name.text, { place: add({ ...common([]), kind: "final", name: name.text }), written: [] });
  }
  chart.places.push(...chart.interrupts.values());
  for (const place of chart.places.slice()) {
    if (place.kind === "interrupts") interrupt(place);
    if (place.kind === "plain") inherit(place);
    if (place.kind === "call") link(place);
    if (place.kind !== "each") continue;
    place.inline = inline(place);
    place.exits.set(JOIN, targets.get(place.each.target.text)!);
  }
  chart.start = initialOf(protocol.states);
  return chart;
}

function matches(ending: tree.Ending, finals: readonly string[]): boolean {
  if (ending.kind === "wildcard") return true;
  if (ending.kind === "final") return finals.length === 1 && finals[0] === ending.name.text;
  return ending.of.length === finals.length && ending.of.every((part, i) => matches(part, [finals[i]!]));
}

/** Where a call goes on once its invokes have ended in these finals, if anywhere. */
export function continuation({ call, exits }: CallPlace, finals: readonly string[]): Target | undefined {
  if (finals.length === 1) return exits.get(finals[0]!);
  return exits.get(`${call.continuations!.findIndex(({ ending }) => matches(ending, finals))}`);
}
