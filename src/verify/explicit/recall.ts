// Perfect recall. A state is paired with each viewer's belief: the states to which runs with the same sights lead.
// Doing that again, on the paired states, gives beliefs about beliefs.
import { Numbering, type Graph, type StateBudget } from "./graph.js";

export interface Recaller {
  readonly agent: number;
  /** 1 for knowledge of facts, 2 for knowledge of that, and so on. */
  readonly height: number;
}

export interface Layer extends Graph {
  /** By state, the one that it refines in the layer before. */
  readonly below: readonly number[];
  /** By agent: each state's belief, and each belief's states in the layer before. */
  readonly beliefs: ReadonlyMap<number, { readonly of: readonly number[]; readonly states: readonly Int32Array[] }>;
}

/** A member of a belief costs this share of a state. */
const MEMBER_COST = 1 / 50;
/** The empty belief, of an agent that has no part or is past a cut. */
const NONE = 0;

class Beliefs {
  private readonly numbering = new Numbering<Int32Array>();
  private readonly next: Map<string, number[] | number>[] = [];
  readonly states = this.numbering.values;

  constructor(
    private readonly graph: Graph,
    readonly agent: number,
    private readonly budget: StateBudget,
  ) {
    this.closure([]);
  }

  /** The belief that holds these states, and all that follows them unseen. */
  closure(seeds: readonly number[]): number {
    const { targets, labels } = this.graph;
    const reached = new Set(seeds);
    for (const state of reached)
      targets[state]?.forEach((to, index) => labels[state]?.[index]?.seer !== this.agent && reached.add(to));
    this.budget.spend(reached.size * MEMBER_COST);
    const states = Int32Array.from(reached).sort();
    return this.numbering.of(states.join(), states);
  }

  after(belief: number, sight: string): number {
    const { cut } = this.graph;
    const next = (this.next[belief] ??= this.bySight(belief));
    const known = next.get(sight) ?? NONE;
    if (typeof known === "number") return known;
    // Anything may be seen past a cut.
    const result = this.closure([...known, ...(this.states[belief] ?? []).filter((state) => cut[state])]);
    next.set(sight, result);
    return result;
  }

  private bySight(belief: number): Map<string, number[] | number> {
    const { targets, labels } = this.graph;
    const next = new Map<string, number[]>();
    for (const state of this.states[belief] ?? [])
      targets[state]?.forEach((to, index) => {
        const label = labels[state]?.[index];
        if (label?.seer === this.agent && !next.get(label.sight)?.push(to)) next.set(label.sight, [to]);
      });
    return next;
  }
}

/** `startsOf` gives the initial states in which an agent has a part. */
export function recall(
  graph: Graph,
  agents: readonly number[],
  startsOf: (agent: number) => readonly number[],
  budget: StateBudget,
): Layer {
  const minds = agents.map((agent) => new Beliefs(graph, agent, budget));
  const pairs = new Numbering<{ state: number; held: readonly number[] }>(() => budget.spend(1));
  const nothing = agents.map(() => NONE);
  const pair = (state: number, beliefs: readonly number[]): number => {
    const held = graph.cut[state] ? nothing : beliefs;
    return pairs.of(`${state} ${held.join()}`, { state, held });
  };
  const starts = minds.map((mind) => ({
    own: new Set(startsOf(mind.agent)),
    belief: mind.closure(startsOf(mind.agent)),
  }));
  const initial = graph.initial.map((state) =>
    pair(
      state,
      starts.map(({ own, belief }) => (own.has(state) ? belief : NONE)),
    ),
  );
  const targets: number[][] = [];
  for (const { state, held } of pairs.values) {
    const steps = (graph.targets[state] ?? []).map((to, index) => {
      const { seer = -1, sight = "" } = graph.labels[state]?.[index] ?? {};
      const at = agents.indexOf(seer);
      const mind = minds[at];
      return pair(to, mind ? held.with(at, mind.after(held[at] ?? NONE, sight)) : held);
    });
    targets.push(steps);
  }
  const below = pairs.values.map(({ state }) => state);
  return {
    initial,
    targets,
    below,
    labels: below.map((state) => graph.labels[state] ?? []),
    cut: below.map((state) => graph.cut[state] ?? false),
    beliefs: new Map(
      minds.map(({ agent, states }, at) => [agent, { states, of: pairs.values.map(({ held }) => held[at] ?? NONE) }]),
    ),
  };
}
