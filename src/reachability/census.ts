// A census says how many agents belong to each combination of names. Guards and picks depend on nothing else.
import { bindersOf } from "../joint/graph.js";
import type { AgentSet, ChoiceNode, EachNode, Event, Test, Transition } from "../joint/model.js";
import { contains } from "../joint/sets.js";

/** By group role, how many members it has. A late group has at most so many each time that it is named. */
export type Sizes = ReadonlyMap<string, number>;

/** Agents that belong to the same names, and so are interchangeable. */
export interface Cohort {
  readonly names: ReadonlySet<string>;
  readonly count: number;
}

export type Census = readonly Cohort[];

/** Marks the sender while its picks are made. No specification can spell it. */
const SENDER = " sender";

export function countOf(set: AgentSet, census: Census): number {
  return census.reduce((sum, { names, count }) => sum + (contains(set, names) ? count : 0), 0);
}

function holds({ left, operator, right }: Test, census: Census): boolean {
  const [a = 0, b = 0] = [left, right].map(({ times, of }) => times * (of ? countOf(of, census) : 1));
  return { "==": a === b, "!=": a !== b, "<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b }[operator];
}

/** Every way in which an enabled transition of the node can leave the census. Picks stop once `mayDraw` says no. */
export function* afterTransitions(
  node: ChoiceNode,
  census: Census,
  sizes: Sizes,
  mayDraw: () => boolean,
): Iterable<readonly [Transition, Census]> {
  const isEnabled = ({ trigger, event }: Transition, sender: Cohort): boolean =>
    trigger?.kind === "when" &&
    maySend(event, sender) &&
    trigger.tests.every((test) => holds(test, census)) &&
    !afterEvent(event, sender, census, sizes, mayDraw).next().done;
  for (const transition of node.transitions) {
    const { trigger, event } = transition;
    if (trigger?.kind === "failed" && countOf(trigger.agents, census) === 0) continue;
    for (const sender of census) {
      if (!maySend(event, sender) || (trigger?.kind === "when" && !isEnabled(transition, sender))) continue;
      if (trigger?.kind === "otherwise" && node.transitions.some((other) => isEnabled(other, sender))) continue;
      for (const after of afterEvent(event, sender, census, sizes, mayDraw)) yield [transition, after];
    }
  }
}

function maySend({ sender, anyOf }: Event, { names }: Cohort): boolean {
  return anyOf ? contains(anyOf, names) : names.has(sender.text);
}

function* afterEvent(
  event: Event,
  sender: Cohort,
  census: Census,
  sizes: Sizes,
  mayDraw: () => boolean,
): Generator<Census> {
  const picks = bindersOf(event).slice(event.anyOf ? 1 : 0);
  if (picks.length === 0 && !event.anyOf) return yield census;
  function* from(index: number, before: Census): Generator<Census> {
    const pick = picks[index];
    if (!pick) return yield before;
    const { word, from: set, size } = pick;
    if (!set) {
      const replaced = bind(before, word.text, []);
      for (let count = size ?? 1; count <= (sizes.get(word.text) ?? 1) && mayDraw(); count++)
        yield* from(index + 1, [...replaced, { names: new Set([word.text]), count }]);
      return;
    }
    const pool = before.map(({ names, count }) => (contains(set, names) && !names.has(SENDER) ? count : 0));
    for (const taken of draws(pool, size ?? 1, size === undefined ? 1 : Infinity)) {
      if (!mayDraw()) return;
      yield* from(index + 1, bind(before, word.text, taken));
    }
  }
  const one = census.map((cohort) => Number(cohort === sender));
  const marked = bind(census, SENDER, one);
  const own = marked.map(({ names }) => Number(names.has(SENDER)));
  yield* from(0, event.anyOf ? bind(marked, event.sender.text, own) : marked);
}

/** Every way to sort the members, where a dialogue can end in any of `outcomes`: a group, or undefined for none. */
export function* afterEach(
  each: EachNode,
  outcomes: readonly (string | undefined)[],
  census: Census,
): Iterable<Census> {
  const cleared = census.map(({ names, count }) => ({
    names: new Set([...names].filter((name) => !each.intos.includes(name))),
    count,
    takesPart: contains(each.group, names),
  }));
  function* from(index: number, sorted: Census): Generator<Census> {
    const cohort = cleared[index];
    if (!cohort) return yield sorted;
    const { names, count, takesPart } = cohort;
    const groups = takesPart ? outcomes : [undefined];
    const room = groups.map(() => count);
    for (const counts of draws(room, count, count)) {
      const parts = groups.map((into, at) => ({ names: withName(names, into), count: counts[at] ?? 0 }));
      yield* from(index + 1, [...sorted, ...parts]);
    }
  }
  yield* from(0, []);
}

/** Every way to take from `least` to `most` in all, and no more from each place than it has. */
function* draws(room: readonly number[], least: number, most: number): Generator<number[]> {
  const [first, ...others] = room;
  if (first === undefined) return least <= 0 ? yield [] : undefined;
  const spare = others.reduce((sum, count) => sum + count, 0);
  for (let count = Math.max(0, least - spare); count <= Math.min(first, most); count++)
    for (const rest of draws(others, least - count, most - count)) yield [count, ...rest];
}

/** The name comes to stand for so many agents of each cohort, and no others. */
function bind(census: Census, name: string, taken: readonly number[]): Census {
  return census
    .flatMap(({ names, count }, index) => {
      const chosen = taken[index] ?? 0;
      const others = names.has(name) ? new Set([...names].filter((other) => other !== name)) : names;
      return [
        { names: chosen > 0 ? withName(names, name) : names, count: chosen },
        { names: others, count: count - chosen },
      ];
    })
    .filter(({ count }) => count > 0);
}

function withName(names: ReadonlySet<string>, name: string | undefined): ReadonlySet<string> {
  return name === undefined ? names : new Set(names).add(name);
}

/** The census without the names that no longer matter, and a text that is equal for equal ones. */
export function reduced(census: Census, matters: (name: string) => boolean): { census: Census; key: string } {
  const cohorts = new Map<string, Cohort>();
  for (const { names, count } of census) {
    const kept = [...names].filter(matters).sort();
    // Agents that a late role no longer stands for, and no other name, would pile up without end.
    if (count === 0 || kept.length === 0) continue;
    const key = kept.join();
    cohorts.set(key, { names: new Set(kept), count: count + (cohorts.get(key)?.count ?? 0) });
  }
  const key = Array.from(cohorts, ([names, { count }]) => `${names}:${count}`).sort();
  return { census: [...cohorts.values()], key: key.join(" ") };
}
