// What a guard shows about one agent: if `count(Yes) == 0` holds, the agent that is followed is not in `Yes`.
// Tests are linear in how many agents have each seat, so it is enough to find that no such numbers fit.
import { bindersOf, transitionsOf } from "../joint/graph.js";
import type { AgentSet, ChoiceNode, Protocol, Test, Transition } from "../joint/model.js";
import { senderKey } from "../joint/print.js";
import { contains } from "../joint/sets.js";
import { leastSize, negated, shortageOf } from "./sizes.js";

/** The names that an agent belongs to. */
type Names = ReadonlySet<string>;

/** The sum over the seats of `weights` times the number of agents is at least `least`. */
interface Inequality {
  readonly weights: readonly number[];
  readonly least: number;
}

/** One of these must hold, with all its inequalities. */
type Alternatives = readonly (readonly Inequality[])[];

/** Past these, the answer is the one that promises nothing. */
const MAX_CASES = 64;
const MAX_ROUNDS = 8;

/** Whether the transition is enabled only for some numbers of members. */
export function dependsOnCounts({ trigger, event }: Transition): boolean {
  return trigger?.kind === "when" || trigger?.kind === "otherwise" || bindersOf(event).some(({ from }) => from);
}

/** Those with a guard or a pick. */
export function withGuards(protocols: readonly Protocol[]): Set<Protocol> {
  return new Set(transitionsOf(protocols).flatMap((one) => (dependsOnCounts(one) ? one.from.protocol : [])));
}

/** False only if the transition cannot be enabled while an agent has the seat `own`. Every agent has one of `seats`. */
export function mayBeEnabled(transition: Transition, own: Names, seats: readonly Names[]): boolean {
  return mayAllFit(transition, seats, [{ weights: seats.map((seat) => Number(seat === own)), least: 1 }]);
}

/** False only if the transition is enabled at no sizes at all. */
export function mayEverBeEnabled(transition: Transition, seats: readonly Names[]): boolean {
  const counted = testsOf(transition).flatMap((tests) =>
    tests.flatMap(({ left, right }) => [left.of ?? [], right.of ?? []]),
  );
  const known = counted.flat().map((set) => ({
    weights: seats.map((seat) => Number(contains(set, seat))),
    least: leastSize(transition.from, set),
  }));
  return mayAllFit(transition, seats, known);
}

function mayAllFit(transition: Transition, seats: readonly Names[], known: readonly Inequality[]): boolean {
  const demands = [...testsOf(transition), ...drawsOf(transition)].map((tests) =>
    tests.flatMap((test) => alternativesOf(test, seats)),
  );
  if (demands.length === 0) return true;
  let cases = [[...known, ...declared(transition.from, seats)]];
  for (const alternatives of demands) {
    if (cases.length * alternatives.length > MAX_CASES) continue;
    cases = cases.flatMap((sure) => alternatives.map((more) => [...sure, ...more])).filter(mayFit);
  }
  return cases.length > 0;
}

/** From each list, at least one test holds when the transition is taken. */
function testsOf({ trigger, event, from }: Transition): Test[][] {
  if (trigger?.kind === "when") return trigger.tests.map((test) => [test]);
  if (trigger?.kind !== "otherwise") return [];
  return from.transitions.flatMap((rival) =>
    // A rival that can lack members may be disabled although its tests hold.
    rival.trigger?.kind === "when" && senderKey(rival.event) === senderKey(event) && !shortageOf(rival)
      ? [rival.trigger.tests.map(negated)]
      : [],
  );
}

/** Only the first binder draws on the names as they stand before the event. */
function drawsOf({ event }: Transition): Test[][] {
  const [first] = bindersOf(event);
  if (!first?.from) return [];
  const {
    from: of,
    size: times = 1,
    word: { span },
  } = first;
  return [[{ left: { times: 1, of, span }, operator: ">=", right: { times, of: undefined, span }, span }]];
}

function alternativesOf({ left, operator, right }: Test, seats: readonly Names[]): Alternatives {
  const weight = (times: number, set: AgentSet | undefined, seat: Names): number =>
    set && contains(set, seat) ? times : 0;
  const weights = seats.map((seat) => weight(left.times, left.of, seat) - weight(right.times, right.of, seat));
  const constant = (right.of ? 0 : right.times) - (left.of ? 0 : left.times);
  const above = (margin: number): Inequality => ({ weights, least: constant + margin });
  const below = (margin: number): Inequality => ({ weights: weights.map((one) => -one), least: margin - constant });
  return {
    "==": [[above(0), below(0)]],
    "!=": [[above(1)], [below(1)]],
    ">": [[above(1)]],
    ">=": [[above(0)]],
    "<": [[below(1)]],
    "<=": [[below(0)]],
  }[operator];
}

/** A group has its least size, and any other name stands for exactly one agent. */
function declared({ protocol, names }: ChoiceNode, seats: readonly Names[]): Inequality[] {
  return [...new Set(seats.flatMap((seat) => [...seat]))].flatMap((name) => {
    const weights = seats.map((seat) => Number(seat.has(name)));
    if (names.get(name) !== "one")
      return [{ weights, least: protocol.roles.find((role) => role.name === name)?.size ?? 0 }];
    return [
      { weights, least: 1 },
      { weights: weights.map((one) => -one), least: -1 },
    ];
  });
}

/** Narrows the range of each number by each inequality in turn. False only if no numbers fit. */
function mayFit(inequalities: readonly Inequality[]): boolean {
  const ranges = (inequalities[0]?.weights ?? []).map(() => ({ low: 0, high: Infinity }));
  for (let round = 0; round < MAX_ROUNDS; round++) {
    let changed = false;
    for (const { weights, least } of inequalities) {
      const terms = ranges.flatMap((range, seat) => {
        const weight = weights[seat] ?? 0;
        return weight === 0 ? [] : [{ range, weight, most: weight * (weight > 0 ? range.high : range.low) }];
      });
      const unbounded = terms.filter(({ most }) => most === Infinity).length;
      const sum = terms.reduce((total, { most }) => total + (most === Infinity ? 0 : most), 0);
      if (terms.some(({ most }) => most !== Infinity && !Number.isSafeInteger(most * terms.length))) continue;
      if (unbounded === 0 && sum < least) return false;
      for (const { range, weight, most } of terms) {
        if (unbounded > Number(most === Infinity)) continue;
        const bound = (least - sum + (most === Infinity ? 0 : most)) / weight;
        const { low, high } = range;
        if (weight > 0) range.low = Math.max(low, Math.ceil(bound));
        else range.high = Math.min(high, Math.floor(bound));
        if (range.low > range.high) return false;
        changed ||= range.low !== low || range.high !== high;
      }
    }
    if (!changed) break;
  }
  return true;
}
