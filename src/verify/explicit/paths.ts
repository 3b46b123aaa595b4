// Searches in a graph. A set of states has one byte for each.
import { components } from "../../reachability/components.js";
import type { Graph } from "./graph.js";

export type States = Uint8Array;

export function membersOf(states: States): number[] {
  const members: number[] = [];
  for (let state = 0; state < states.length; state++) if (states[state]) members.push(state);
  return members;
}

/** Breadth first, so the path is a shortest one. It has both its ends. */
export function search(
  starts: readonly number[],
  next: (vertex: number) => readonly number[],
  isGoal: (vertex: number) => boolean,
): number[] {
  const previous = new Map<number, number | undefined>(starts.map((start) => [start, undefined]));
  for (const vertex of previous.keys()) {
    if (isGoal(vertex)) {
      const path: number[] = [];
      for (let at: number | undefined = vertex; at !== undefined; at = previous.get(at)) path.push(at);
      return path.reverse();
    }
    for (const to of next(vertex)) if (!previous.has(to)) previous.set(to, vertex);
  }
  throw new Error("a path that was shown to exist was not found");
}

/** The components within `hold` in which a path can stay and be fair. */
export function fairComponents(graph: Graph, hold: States): ReadonlySet<number>[] {
  const within = (state: number): number[] => graph.targets[state]?.filter((to) => hold[to]) ?? [];
  return components(membersOf(hold), within)
    .filter(({ cyclic }) => cyclic)
    .map(({ members }) => new Set(members))
    .filter((members) => {
      // A task that is ever disabled is served by that, so only those of any one state can starve.
      const [first = 0] = members;
      return tasksOf(graph, first).every((task) => [...members].some((state) => relief(graph, members, state, task)));
    });
}

function tasksOf(graph: Graph, state: number): string[] {
  return [
    ...new Set(
      graph.labels[state]?.flatMap(({ task, waiting = [] }) => (task === undefined ? waiting : [task, ...waiting])),
    ),
  ];
}

/** The steps, none or one, by which a path at `state` does right by the task and stays inside; undefined if it cannot. */
function relief(graph: Graph, inside: ReadonlySet<number>, state: number, task: string): number[] | undefined {
  const targets = graph.targets[state]?.filter((_, index) => graph.labels[state]?.[index]?.task === task) ?? [];
  const to = targets.find((target) => inside.has(target));
  if (to !== undefined) return [to];
  return targets.length > 0 || graph.labels[state]?.some(({ waiting }) => waiting?.includes(task)) ? undefined : [];
}

/** A fair way round a fair component, without its first state and ending in it again. */
export function fairCycle(graph: Graph, inside: ReadonlySet<number>, start: number): number[] {
  const next = (state: number): number[] => graph.targets[state]?.filter((to) => inside.has(to)) ?? [];
  let cycle: number[] = [];
  for (const task of tasksOf(graph, start)) {
    const path = search([cycle.at(-1) ?? start], next, (state) => relief(graph, inside, state, task) !== undefined);
    cycle = cycle.concat(path.slice(1), relief(graph, inside, path.at(-1) ?? start, task) ?? []);
  }
  // Where no task asks for a step, the way round still takes one.
  if (cycle.length === 0) return search(next(start), next, (state) => state === start);
  return cycle.concat(search([cycle.at(-1) ?? start], next, (state) => state === start).slice(1));
}
