// Lists the configurations that runs with one cast can reach.
import type { Chart, Charts } from "./chart.js";
import type { Agent } from "./events.js";
import { depthOf, numbering, type Frame } from "./frame.js";
import { hasUnlisted } from "./late.js";
import { sorted } from "./notation.js";
import { moves, start, type Move, type Outcome } from "./semantics.js";

export interface Bounds {
  /** How far above its least size each group is tried. */
  readonly extra?: number;
  /** The most calls open at once. */
  readonly depth?: number;
  /** The most configurations per cast, and the most views per agent. */
  readonly states?: number;
}

export function withDefaults({ extra = 3, depth = 4, states = 2000 }: Bounds = {}): Required<Bounds> {
  return { extra, depth, states };
}

/** For a late role, the agents that can be named. */
export type Cast = Readonly<Record<string, readonly Agent[]>>;

export interface Node {
  readonly frame: Frame;
  readonly dropped: readonly Agent[];
  readonly edges: Edge[];
}

export interface Edge {
  readonly move: Move;
  /** Undefined where the run halts or passes a bound. */
  readonly to: Node | undefined;
}

export interface Graph {
  readonly cast: Cast;
  readonly opening: Outcome;
  /** The first is the start. Each has all its edges. */
  readonly nodes: readonly Node[];
  /** Neither `depth`, `states` nor the agents listed for a late role cut anything off. */
  readonly exhaustive: boolean;
  /** `states` did. */
  readonly outOfStates: boolean;
}

export function explore(charts: Charts, chart: Chart, cast: Cast, bounds: Required<Bounds>): Graph {
  const numberOf = numbering();
  const nodes = new Map<string, Node>();
  let [tooDeep, outOfStates] = [false, false];

  function nodeFor(frame: Frame | undefined, dropped: readonly Agent[]): Node | undefined {
    if (!frame) return undefined;
    const key = `${numberOf(frame)}/${dropped.join()}`;
    if (!nodes.has(key)) {
      if (depthOf(frame) > bounds.depth || hasUnlisted(frame.names)) tooDeep = true;
      else if (nodes.size >= bounds.states) outOfStates = true;
      else nodes.set(key, { frame, dropped, edges: [] });
    }
    return nodes.get(key);
  }

  const opening = start(charts, chart, cast);
  nodeFor(opening.next, []);
  for (const node of nodes.values()) {
    for (const move of moves(charts, node.frame)) {
      const more = [...move.dropped, ...move.doubtful];
      const dropped = more.length > 0 ? sorted([...node.dropped, ...more]) : node.dropped;
      node.edges.push({ move, to: nodeFor(move.next, dropped) });
    }
  }
  return { cast, opening, nodes: [...nodes.values()], exhaustive: !tooDeep && !outOfStates, outOfStates };
}
