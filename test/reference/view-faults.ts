// The faults that take two runs to show, by a subset construction over one agent's views. The runs of all casts go
// into one construction, since an agent need not know how large a group is.
import type { Agent } from "./events.js";
import type { Edge, Graph, Node } from "./explore.js";
import { finalOf } from "./frame.js";
import { sorted } from "./notation.js";
import { Viewer } from "./views.js";

/** The last edges of runs with one view, split by which calls their seen events were in. */
type Readings = readonly (readonly Edge[])[];

function memoized<K, V>(compute: (key: K) => V): (key: K) => V {
  const known = new Map<K, V>();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key)!;
  };
}

function grouped<T>(items: Iterable<T>, keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** Adds to `codes`, and says whether it looked at every view. `mayWait` exempts the agent from `left-waiting`. */
export function findViewFaults(
  graphs: readonly Graph[],
  agent: Agent,
  mayWait: boolean,
  limit: number,
  codes: Set<string>,
): boolean {
  const viewer = new Viewer(agent, graphs);
  const sees = memoized((edge: Edge) => viewer.sees(edge.move));
  const options = memoized((edge: Edge) => viewer.options(edge));
  const needed = memoized((edge: Edge) => grouped(viewer.needed(edge), ([set]) => set));
  let count = 0;
  const numberOf = memoized<Node, number>(() => count++);

  /** Follows the moves that the agent does not see, short of its being dropped. */
  function beyond(starts: readonly Node[]): { complete: boolean; seen: Edge[] } {
    const nodes = new Set(starts);
    const seen: Edge[] = [];
    for (const node of nodes) {
      for (const edge of node.edges) {
        if (edge.move.dropped.includes(agent)) continue;
        if (edge.move.involved.includes(agent)) seen.push(edge);
        else if (edge.to) nodes.add(edge.to);
      }
    }
    return { complete: [...nodes].some((node) => finalOf(node.frame) !== undefined), seen };
  }

  const queue = new Map<string, Node[][]>();
  let queued = 0;

  function judgeChoices(readings: Readings): void {
    const distinct = (edges: readonly Edge[]) => new Set(edges.map(options)).size;
    if (readings.some((edges) => distinct(edges) > 1)) codes.add("hidden-choice");
    if (readings.length > 1 && distinct(readings.flat()) > 1) codes.add("ambiguous-call");
    const values = new Map<string, string>();
    for (const [set, uses] of readings.flat().flatMap((edge) => [...needed(edge)])) {
      const value = sorted(uses.map(([, agents]) => agents)).join(";");
      if ((values.get(set) ?? value) !== value) codes.add("unknown-recipient");
      values.set(set, value);
    }
  }

  function extend(seen: Readings, viewOf: (edge: Edge) => string): void {
    const tagged = seen.flatMap((edges, reading) => edges.filter((edge) => edge.to).map((edge) => ({ edge, reading })));
    for (const alike of grouped(tagged, ({ edge }) => viewOf(edge)).values()) {
      const split = grouped(alike, ({ edge, reading }) => `${reading} ${viewer.callOf(edge.move)}`);
      const readings = [...split.values()].map((group) => group.map(({ edge }) => edge));
      if (alike.length > 1) judgeChoices(readings);
      const ends = readings.map((edges) => edges.map((edge) => edge.to!));
      const byKey = new Map(ends.map((nodes) => [sorted(nodes.map((node) => `${numberOf(node)}`)).join(), nodes]));
      const key = sorted(byKey.keys()).join("|");
      if (queue.has(key)) continue;
      queued += byKey.size;
      if (queued <= limit) queue.set(key, [...byKey.values()]);
    }
  }

  // Whoever opens a conversation knows the whole cast.
  const first = graphs.map(({ nodes }) => beyond(nodes.slice(0, 1)).seen);
  const castOf = new Map(first.flatMap((edges, cast) => edges.map((edge) => [edge, cast])));
  extend([first.flat()], (edge) => (edge.move.actor === agent ? `${castOf.get(edge)} ${sees(edge)}` : sees(edge)));

  for (const ends of queue.values()) {
    const futures = ends.map(beyond);
    for (const over of futures.filter(({ complete }) => complete && !mayWait)) {
      for (const other of futures)
        if (other.seen.length > 0) codes.add(other === over ? "left-waiting" : "ambiguous-call");
    }
    extend(
      futures.map(({ seen }) => seen),
      sees,
    );
  }
  return queued <= limit;
}
