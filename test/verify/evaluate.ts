// Formulas of time, evaluated from their definitions on the reference's graph of one cast.
import type { Place } from "../reference/chart.js";
import type { Graph, Node } from "../reference/explore.js";
import type { Frame } from "../reference/frame.js";
import type { Move, Outcome } from "../reference/semantics.js";

/** A configuration, with the facts of its past that the formula mentions. With no node, it lies past a bound. */
interface Moment {
  readonly node: Node | undefined;
  readonly facts: readonly string[];
  readonly steps: { readonly task: string; readonly to: Moment }[];
}

type Moments = Set<Moment>;

const atomsOf = (formula) =>
  formula.left ? [formula.left, formula.right].flatMap(atomsOf) : formula.of ? atomsOf(formula.of) : [formula];

const nameOf = ({ kind, message, once, protocol, state }) =>
  kind === "sent"
    ? `sent ${message.text}`
    : `${once ? "once " : ""}${protocol ? `${protocol.text}.` : ""}${state.text}`;

/** The end of an inline dialogue is a final to the reference, but has no name in the protocol. */
const isFinal = (place: Place) => place.kind === "final" && place.chart.targets.get(place.name)?.place === place;

function statesOf(place: Place): string[] {
  return place.kind === "final" && isFinal(place) ? [place.name] : place.path.map(({ name }) => name.text);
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

function momentsOf({ nodes, opening }: Graph, mentioned: string[]): Moment[] {
  const known = new Map<Node | undefined, Map<string, Moment>>();
  const moments: Moment[] = [];
  const momentAt = (node: Node | undefined, all: readonly string[]) => {
    const facts = mentioned.filter((fact) => all.includes(fact));
    if (!known.has(node)) known.set(node, new Map());
    const here = known.get(node)!;
    if (!here.has(facts.join())) here.set(facts.join(), moments[moments.push({ node, facts, steps: [] }) - 1]!);
    return here.get(facts.join())!;
  };
  momentAt(nodes[0], factsOf(opening));
  for (const { node, facts, steps } of moments) {
    const lasting = facts.filter((fact) => /^(sent|once) /.test(fact));
    for (const { move, to } of node?.edges ?? []) {
      const task = JSON.stringify([move.sides, move.occurrence === undefined]);
      steps.push({ task, to: momentAt(to, [...lasting, ...factsOf(move)]) });
    }
    if (steps.length === 0) steps.push({ task: "", to: momentAt(node, lasting) });
  }
  return moments;
}

/** `once` must name its protocol. Undefined if the value depends on what lies past a bound of the graph. */
export function evaluate(graph: Graph, formula): boolean | undefined {
  const moments = momentsOf(graph, [...new Set<string>(atomsOf(formula).map(nameOf))]);
  const where = (test: (moment: Moment) => boolean): Moments => new Set(moments.filter(test));
  const sources = new Map(moments.map((moment) => [moment, [] as Moment[]]));
  for (const moment of moments) for (const { to } of moment.steps) sources.get(to)!.push(moment);
  const tasks = new Set(moments.flatMap(({ steps }) => steps.map(({ task }) => task)));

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
        const own = steps.filter((step) => step.task === task);
        return (own.length > 0 ? own : steps).some(({ to }) => within.has(to));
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
    const name = nameOf(part);
    return where(({ node, facts }) => {
      if (!node) return !sure || (/^(sent|once) /.test(name) && facts.includes(name));
      return [...facts, ...statesOf(node.frame.place), ...openStates(node.frame)].includes(name);
    });
  }

  const start = moments[0]!;
  return holds(formula, true).has(start) || (holds(formula, false).has(start) ? undefined : false);
}
