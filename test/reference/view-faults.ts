// The faults that take two runs to show, by a subset construction over one agent's views. The runs of all casts go
// into one construction, since an agent need not know how large a group is.
import type { Agent } from "./events.js";
import type { Edge, Graph, Node } from "./explore.js";
import { finalOf } from "./frame.js";
import { sorted } from "./notation.js";
import { Viewer, type Seen } from "./views.js";

/** One of the things that the agent sees of a move. There are several if marks follow on their own. */
interface Sight extends Seen {
  readonly edge: Edge;
  readonly next: Sight | undefined;
  /** Whether it is of an event that involves the agent. */
  readonly involves: boolean;
}

/** Where a run is for the agent: at a node, or with a mark on its way. */
type Point = Node | Sight;

/** The last sights of runs with one view, split by which calls their seen events were in. */
type Readings = readonly (readonly Sight[])[];

function memoized<K, V>(compute: (key: K) => V): (key: K) => V {
  const known = new Map<K, V>();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key)!;
  };
}

function grouped<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** The nodes from which a run can go on to involve the agent. */
function involving(graphs: readonly Graph[], agent: Agent): Set<Node> {
  const edges = graphs.flatMap(({ nodes }) =>
    nodes.flatMap((from) =>
      from.edges.flatMap(({ move, to }) => (move.dropped.includes(agent) ? [] : { from, move, to })),
    ),
  );
  const into = grouped(edges, ({ to }) => to);
  const found = new Set(edges.flatMap(({ from, move }) => (move.involved.includes(agent) ? from : [])));
  for (const node of found) for (const { from } of into.get(node) ?? []) found.add(from);
  return found;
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
  const firstSight = memoized((edge: Edge) =>
    viewer
      .sees(edge.move)
      .reduceRight<Sight | undefined>(
        (next, seen, at) => ({ ...seen, edge, next, involves: at === 0 && edge.move.involved.includes(agent) }),
        undefined,
      ),
  );
  const options = memoized((sight: Sight) => viewer.options(sight.edge, sight));
  const needed = memoized((edge: Edge) => grouped(viewer.needed(edge), ([set]) => set));
  let mayInvolve: Set<Node> | undefined;
  /** Nobody waits for a mark, unless an event may follow it. */
  const isAwaited = ({ involves, edge }: Sight) => involves || (mayInvolve ??= involving(graphs, agent)).has(edge.to!);
  let count = 0;
  const numberOf = memoized<Point, number>(() => count++);

  /** Follows the moves that the agent does not see, short of its being dropped. */
  function beyond(starts: readonly Point[]): { complete: boolean; seen: Sight[] } {
    const nodes = new Set(starts.filter((point) => "frame" in point));
    const seen = starts.filter((point) => "text" in point);
    for (const node of nodes) {
      for (const edge of node.edges) {
        if (edge.move.dropped.includes(agent)) continue;
        const sight = firstSight(edge);
        if (sight) seen.push(sight);
        else if (edge.to) nodes.add(edge.to);
      }
    }
    return { complete: [...nodes].some((node) => finalOf(node.frame) !== undefined), seen };
  }

  const queue = new Map<string, Point[][]>();
  let queued = 0;

  function judgeChoices(readings: Readings): void {
    const distinct = (sights: readonly Sight[]) => new Set(sights.map(options)).size;
    if (readings.some((sights) => distinct(sights) > 1)) codes.add("hidden-choice");
    if (readings.length > 1 && distinct(readings.flat()) > 1) codes.add("ambiguous-call");
    const values = new Map<string, string>();
    for (const [set, uses] of readings.flat().flatMap(({ edge }) => [...needed(edge)])) {
      const value = sorted(uses.map(([, agents]) => agents)).join(";");
      if ((values.get(set) ?? value) !== value) codes.add("unknown-recipient");
      values.set(set, value);
    }
  }

  function extend(seen: Readings, viewOf = ({ text }: Sight) => text): void {
    const tagged = seen.flatMap((sights, reading) =>
      sights.flatMap((sight) => (sight.edge.to ? { sight, reading } : [])),
    );
    for (const alike of grouped(tagged, ({ sight }) => viewOf(sight)).values()) {
      const split = grouped(
        alike,
        ({ sight, reading }) => `${reading} ${sight.involves ? viewer.callOf(sight.edge.move) : ""}`,
      );
      const readings = [...split.values()].map((group) => group.map(({ sight }) => sight));
      if (alike.length > 1) judgeChoices(readings);
      const ends = readings.map((sights) => sights.map(({ edge, next }): Point => next ?? edge.to!));
      const byKey = new Map(ends.map((nodes) => [sorted(nodes.map((node) => `${numberOf(node)}`)).join(), nodes]));
      const key = sorted(byKey.keys()).join("|");
      if (queue.has(key)) continue;
      queued += byKey.size;
      if (queued <= limit) queue.set(key, [...byKey.values()]);
    }
  }

  // Whoever opens a conversation knows the whole cast.
  const first = graphs.map(({ nodes }) => beyond(nodes.slice(0, 1)).seen);
  const castOf = new Map(first.flatMap((sights, cast) => sights.map((sight) => [sight, cast])));
  extend([first.flat()], (sight) =>
    sight.edge.move.actor === agent ? `${castOf.get(sight)} ${sight.text}` : sight.text,
  );

  for (const ends of queue.values()) {
    const futures = ends.map(beyond);
    for (const over of futures.filter(({ complete }) => complete && !mayWait)) {
      for (const other of futures)
        if (other.seen.some(isAwaited)) codes.add(other === over ? "left-waiting" : "ambiguous-call");
    }
    extend(futures.map(({ seen }) => seen));
  }
  return queued <= limit;
}
