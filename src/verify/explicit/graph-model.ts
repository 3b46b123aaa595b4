// A model on an explicit graph, with weak fairness and perfect recall.
import type { Certainty, Model } from "../model.js";
import type { Graph, Label, StateBudget } from "./graph.js";
import { fairComponents, fairCycle, membersOf, search, type States } from "./paths.js";
import { recall, type Layer, type Recaller } from "./recall.js";

export type Atom<World> = (world: World, certainty: Certainty) => boolean;

export interface Outlook<World> {
  /** Whether the agent has a part in the runs from this initial world. */
  takesPart(agent: number, world: World): boolean;
  /** Whether a model with wider bounds could add to these worlds, which the agent cannot tell apart. */
  mayMiss(agent: number, worlds: readonly World[]): boolean;
}

/** Its states are worlds with the viewers' beliefs, so that one formula can mix time and nested knowledge. */
export class GraphModel<World> implements Model<States, number, Atom<World>, Recaller> {
  readonly exact = false;
  readonly all: States;
  readonly initial: States;
  private readonly graph: Graph;
  private readonly layers: Layer[] = [];
  /** By height, what each state is at that height. */
  private readonly views: (readonly number[])[];
  private readonly sources: number[][];

  constructor(
    base: Graph,
    private readonly worlds: readonly World[],
    viewers: readonly Recaller[],
    private readonly outlook: Outlook<World>,
    budget: StateBudget,
  ) {
    this.graph = base;
    this.views = [base.targets.map((_, state) => state)];
    for (let height = 1; viewers.some((viewer) => viewer.height >= height); height++) {
      const agents = new Set(viewers.filter((viewer) => viewer.height === height).map(({ agent }) => agent));
      const layer = recall(this.graph, [...agents], (agent) => this.startsOf(agent), budget);
      this.layers.push((this.graph = layer));
      this.views = this.views.map((view) => layer.below.map((state) => view[state] ?? 0));
      this.views.push(layer.below.map((_, state) => state));
    }
    const { initial, targets } = this.graph;
    this.all = new Uint8Array(targets.length).fill(1);
    this.initial = this.setOf(initial);
    this.sources = targets.map(() => []);
    targets.forEach((all, from) => all.forEach((to) => this.sources[to]?.push(from)));
  }

  worldOf(state: number): World {
    return this.world(this.views[0]?.[state]);
  }

  /** Which of its world's steps leads from one state to the other. */
  stepIndex(from: number, to: number): number {
    return this.graph.targets[from]?.indexOf(to) ?? -1;
  }

  atom(atom: Atom<World>, certainty: Certainty): States {
    return this.all.map((_, state) => Number(atom(this.worldOf(state), certainty)));
  }

  complement(states: States): States {
    return states.map((member) => 1 - member);
  }

  intersect(a: States, b: States): States {
    return a.map((member, state) => member & (b[state] ?? 0));
  }

  isEmpty(states: States): boolean {
    return !states.includes(1);
  }

  before(goal: States): States {
    return this.setOf(membersOf(goal).flatMap((state) => this.sources[state] ?? []));
  }

  until(hold: States, goal: States): States {
    const reached = goal.slice();
    const pending = membersOf(goal);
    for (const state of pending)
      for (const source of this.sources[state] ?? []) {
        if (reached[source] || !hold[source]) continue;
        reached[source] = 1;
        pending.push(source);
      }
    return reached;
  }

  forever(hold: States): States {
    return this.until(hold, this.setOf(fairComponents(this.graph, hold).flatMap((members) => [...members])));
  }

  alike({ agent, height }: Recaller, goal: States, certainty: Certainty): States {
    const beliefs = this.layers[height - 1]?.beliefs.get(agent);
    const [lower, own] = [this.views[height - 1], this.views[height]];
    if (!beliefs || !lower || !own) throw new Error("the model was not built for this viewer");
    const { cut } = this.graph;
    // What is known has less height, so every state that refines a lower one gives the same answer.
    const refined: number[] = [];
    lower.forEach((below, state) => (refined[below] = state));
    const possible = beliefs.states.map((members) => {
      const states = Array.from(members, (below) => refined[below] ?? 0);
      if (certainty === "surely") return states.some((state) => goal[state] && !cut[state]);
      return (
        states.some((state) => goal[state]) ||
        this.outlook.mayMiss(
          agent,
          states.map((state) => this.worldOf(state)),
        )
      );
    });
    return this.all.map((_, state) =>
      // Past a cut all that is sure is that an agent considers possible what is the case.
      Number(cut[state] ? certainty === "maybe" || goal[state] : possible[beliefs.of[own[state] ?? 0] ?? 0]),
    );
  }

  has(states: States, state: number): boolean {
    return states[state] === 1;
  }

  step(from: number, goal: States): number {
    return this.graph.targets[from]?.find((to) => goal[to]) ?? from;
  }

  path(from: States | { readonly state: number }, hold: States, goal: States): number[] {
    return search(
      "state" in from ? [from.state] : membersOf(from),
      (state) => (hold[state] ? (this.graph.targets[state] ?? []) : []),
      (state) => goal[state] === 1,
    );
  }

  lasso(from: number, hold: States): { states: number[]; loop: number } {
    const fair = fairComponents(this.graph, hold);
    const stem = this.path({ state: from }, hold, this.setOf(fair.flatMap((members) => [...members])));
    const start = stem.at(-1) ?? from;
    const cycle = fairCycle(this.graph, fair.find((members) => members.has(start)) ?? new Set(), start);
    return { states: stem.concat(cycle), loop: stem.length - 1 };
  }

  /** Searches pairs of a state and how many of the run's sights have been matched. */
  twin({ agent }: Recaller, run: readonly number[], goal: States): number[] {
    const { targets, labels, cut } = this.graph;
    if (cut[run.at(-1) ?? -1]) return [...run];
    const size = targets.length;
    const sights = run.slice(1).flatMap((to, index): Label[] => {
      const from = run[index] ?? to;
      const label = labels[from]?.[this.stepIndex(from, to)];
      return label?.seer === agent ? [label] : [];
    });
    const next = (pair: number): number[] => {
      const [state, matched] = [pair % size, Math.floor(pair / size)];
      return (targets[state] ?? []).flatMap((to, index) => {
        const label = labels[state]?.[index];
        if (label?.seer !== agent) return [matched * size + to];
        return label.sight === sights[matched]?.sight ? [(matched + 1) * size + to] : [];
      });
    };
    const isGoal = (pair: number): boolean =>
      pair >= sights.length * size && goal[pair % size] === 1 && !cut[pair % size];
    return search(this.startsOf(agent), next, isGoal).map((pair) => pair % size);
  }

  private startsOf(agent: number): number[] {
    return this.graph.initial.filter((state) => this.outlook.takesPart(agent, this.worldOf(state)));
  }

  private world(index = -1): World {
    const world = this.worlds[index];
    if (world === undefined) throw new Error("a state has no world");
    return world;
  }

  private setOf(members: readonly number[]): States {
    const states = new Uint8Array(this.graph.targets.length);
    for (const state of members) states[state] = 1;
    return states;
  }
}
