// Formulas, evaluated from their definitions on the reference's graph of one cast. `got` and `knows` need its flights.
import type { Place } from "../reference/chart.js";
import type { Cast, Graph, Node } from "../reference/explore.js";
import type { Flight } from "../reference/flight.js";
import type { Frame } from "../reference/frame.js";
import type { Move, Outcome } from "../reference/semantics.js";
import type { Point } from "./interrupted-runs.js";

/** A configuration, with the facts of its past that the formula mentions. With no node, it lies past a bound. */
interface Moment {
  readonly node: Node | Flight | Point | undefined;
  readonly facts: readonly string[];
  readonly steps: {
    readonly task: string | undefined;
    readonly ends?: readonly string[];
    readonly waiting?: readonly string[];
    readonly seer?: string;
    readonly sight?: string;
    readonly to: Moment;
  }[];
}

type Moments = Set<Moment>;

export const atomsOf = (formula) =>
  formula.left ? [formula.left, formula.right].flatMap(atomsOf) : formula.of ? atomsOf(formula.of) : [formula];

const nameOf = ({ kind, message, once, protocol, state }) =>
  kind === "sent"
    ? `sent ${message.text}`
    : `${once ? "once " : ""}${protocol ? `${protocol.text}.` : ""}${state.text}`;

/** The facts that must all hold. */
export const namesOf = (atom, cast: Cast): string[] =>
  atom.kind === "got" ? cast[atom.role.text]!.map((agent) => `${agent} got ${atom.message.text}`) : [nameOf(atom)];

const isLasting = (fact: string) => /^(sent|once) | got /.test(fact);

/** The end of an inline dialogue is a final to the reference, but has no name in the protocol. */
const isFinal = (place: Place) => place.kind === "final" && place.chart.targets.get(place.name)?.place === place;

/** A chain is in a region, and so in all around that, until its last event. */
const statesAround = ({ chart, regions }: Place) => chart.interrupts.get(regions.at(-1)!)!.path;

function statesOf(place: Place): string[] {
  return place.kind === "final" && isFinal(place)
    ? [place.name]
    : [...place.path, ...(place.regions.length > 0 ? statesAround(place) : [])].map(({ name }) => name.text);
}

const qualified = (place: Place) => statesOf(place).map((name) => `${place.chart.name}.${name}`);

/** A call that has ended is no longer open, though it waits for those beside it. */
function openStates({ place, children }: Frame): string[] {
  return [...qualified(place), ...children.filter((child) => child.place.kind !== "final").flatMap(openStates)];
}

function factsOf({ consequences, occurrence }: Outcome & Partial<Move>): string[] {
  const places = consequences.flatMap((one) => (one.kind === "arrival" ? [one.place] : []));
  const sends = occurrence?.step.event.acts.flatMap((act, at) =>
    act.kind === "send" && occurrence.recipients[at]!.length > 0 ? [`sent ${act.message.text}`] : [],
  );
  return [
    ...(sends ?? []),
    ...places.flatMap(qualified).map((name) => `once ${name}`),
    ...places.filter(isFinal).flatMap(qualified),
  ];
}

function momentsOf(start: Moment["node"], opening: Outcome, mentioned: string[]): Moment[] {
  const known = new Map<Moment["node"], Map<string, Moment>>();
  const moments: Moment[] = [];
  const momentAt = (node: Moment["node"], all: readonly string[]) => {
    const facts = mentioned.filter((fact) => all.includes(fact));
    if (!known.has(node)) known.set(node, new Map());
    const here = known.get(node)!;
    if (!here.has(facts.join())) here.set(facts.join(), moments[moments.push({ node, facts, steps: [] }) - 1]!);
    return here.get(facts.join())!;
  };
  momentAt(start, factsOf(opening));
  for (const { node, facts, steps } of moments) {
    const lasting = facts.filter(isLasting);
    for (const edge of (node?.edges ?? []) as (Flight["edges"][0] & Pick<Point["edges"][0], "ends">)[]) {
      const { move, to, task, ends, got = "", seer, sight } = edge;
      const next = momentAt(to, [...lasting, got, ...(move ? factsOf(move) : [])]);
      steps.push({
        task: "task" in edge ? task : JSON.stringify([move!.sides, move!.occurrence === undefined]),
        ends,
        waiting: (node as Partial<Point>).waiting,
        seer,
        sight,
        to: next,
      });
    }
    if (steps.length === 0) steps.push({ task: "", to: momentAt(node, lasting) });
  }
  return moments;
}

/** The moments that an agent considers possible, what each sight turns them into, and their copies paired with this. */
interface Belief {
  readonly all: readonly Moment[];
  readonly next: Map<string, Belief>;
  readonly pairs: Map<Moment, Moment>;
}

/** Pairs each moment with all that the agent cannot tell from it. `fact` is added where those are all in `known`. */
function withBeliefs(moments: Moment[], agent: string, known: Moments, fact: string): Moment[] {
  const numbers = new Map(moments.map((moment, number) => [moment, number]));
  const beliefs = new Map<string, Belief>();
  const beliefOf = (seeds: Moment[]) => {
    const all = new Set(seeds);
    for (const { steps } of all) for (const { seer, to } of steps) if (seer !== agent) all.add(to);
    const key = Int32Array.from(all, (moment) => numbers.get(moment)!)
      .toSorted()
      .join();
    if (!beliefs.has(key)) beliefs.set(key, { all: [...all], next: new Map(), pairs: new Map() });
    return beliefs.get(key)!;
  };
  const after = (belief: Belief, seen: string) => {
    const targets = ({ steps }: Moment) => steps.filter(({ seer, sight }) => seer === agent && sight === seen);
    if (!belief.next.has(seen)) belief.next.set(seen, beliefOf(belief.all.flatMap(targets).map(({ to }) => to)));
    return belief.next.get(seen)!;
  };
  const work: [Moment, Belief, Moment][] = [];
  const pair = (moment: Moment, belief: Belief): Moment => {
    if (!belief.pairs.has(moment)) {
      const facts = belief.all.every((one) => known.has(one)) ? [...moment.facts, fact] : moment.facts;
      belief.pairs.set(moment, { node: moment.node, facts, steps: [] });
      work.push([moment, belief, belief.pairs.get(moment)!]);
    }
    return belief.pairs.get(moment)!;
  };
  pair(moments[0]!, beliefOf([moments[0]!]));
  for (const [{ steps }, belief, paired] of work)
    for (const step of steps)
      paired.steps.push({ ...step, to: pair(step.to, step.seer === agent ? after(belief, step.sight!) : belief) });
  return work.map((entry) => entry[2]);
}

/** The innermost come first. */
const claimsOf = (formula) => [
  ...[formula.left, formula.right, formula.of].filter(Boolean).flatMap(claimsOf),
  ...(formula.kind === "knows" ? [formula] : []),
];

const claimName = ({ span }) => `claim ${span.start}`;

/**
 * `once` must name its protocol, and `knows` one agent in a graph with no bound. Undefined if the value depends on what
 * lies past a bound.
 */
export function evaluate(
  { cast, nodes = [], opening }: Pick<Graph, "cast" | "opening"> & Partial<Graph>,
  formula,
  flights?: readonly (Flight | Point)[],
): boolean | undefined {
  const mentioned = new Set<string>(atomsOf(formula).flatMap((atom) => namesOf(atom, cast)));
  let moments = momentsOf((flights ?? nodes)[0], opening, [...mentioned]);
  for (const claim of claimsOf(formula))
    moments = withBeliefs(moments, cast[claim.role.text]![0]!, judge(moments, cast)(claim.of, true), claimName(claim));
  const holds = judge(moments, cast);
  const start = moments[0]!;
  return holds(formula, true).has(start) || (holds(formula, false).has(start) ? undefined : false);
}

function judge(moments: Moment[], cast: Cast) {
  const where = (test: (moment: Moment) => boolean): Moments => new Set(moments.filter(test));
  const sources = new Map(moments.map((moment) => [moment, [] as Moment[]]));
  for (const moment of moments) for (const { to } of moment.steps) sources.get(to)!.push(moment);
  const tasks = new Set(moments.flatMap(({ steps }) => steps.flatMap(({ task }) => task ?? [])));

  function leadingTo(goal: Moments, through?: Moments): Moments {
    const found = new Set(goal);
    for (const moment of found)
      for (const source of sources.get(moment)!) if (through?.has(source) ?? true) found.add(source);
    return found;
  }

  /** Emerson and Lei's fixed point: those from which a path stays inside, and keeps serving every task. */
  function staying(inside: Moments): Moments {
    let kept = inside;
    for (const task of tasks) {
      const within = kept;
      const serves = ({ steps }: Moment) => {
        const own = steps.filter((step) => step.task === task || step.ends?.includes(task));
        return (own.length > 0 || steps.some(({ waiting }) => waiting?.includes(task)) ? own : steps).some(({ to }) =>
          within.has(to),
        );
      };
      kept = leadingTo(new Set([...within].filter(serves)), within);
    }
    return kept.size === inside.size ? kept : staying(kept);
  }

  const not = (moments: Moments) => where((moment) => !moments.has(moment));

  /** Where it surely holds, or with `sure` false where it may. */
  function holds(part, sure: boolean): Moments {
    if (part.left) {
      const left = part.kind === "implies" ? not(holds(part.left, !sure)) : holds(part.left, sure);
      const right = holds(part.right, sure);
      return where((one) => (part.kind === "and" ? left.has(one) && right.has(one) : left.has(one) || right.has(one)));
    }
    if (part.kind === "not") return not(holds(part.of, !sure));
    if (part.kind === "possibly") return leadingTo(holds(part.of, sure));
    if (part.kind === "always") return not(leadingTo(not(holds(part.of, sure))));
    if (part.kind === "eventually") return not(staying(not(holds(part.of, sure))));
    const names = part.kind === "knows" ? [claimName(part)] : namesOf(part, cast);
    return where(({ node, facts }) => {
      if (!node) return !sure || names.every((name) => isLasting(name) && facts.includes(name));
      const all = [...facts, ...statesOf(node.frame.place), ...openStates(node.frame)];
      return names.every((name) => all.includes(name));
    });
  }

  return holds;
}
