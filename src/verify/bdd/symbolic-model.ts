// A model whose sets of states are BDDs. They mean nothing outside the domain, which keeps them small.
import type { Model } from "../model.js";
import { not, type Levels, type Manager } from "./manager.js";
import type { Relation } from "./relation.js";
import { FALSE, TRUE, type Bdd } from "./table.js";

/** A state: its bits, by level. */
export type Bits = Uint8Array;

export interface Viewer {
  readonly name: string;
  /** The levels of the state that it cannot see. */
  readonly hidden: Levels;
}

export interface Structure {
  readonly bdd: Manager;
  readonly relation: Relation;
  /** The levels of a state, ascending. */
  readonly levels: readonly number[];
  readonly initial: Bdd;
}

/** Every set that it gives out is kept, until the caller releases it. */
export class SymbolicModel implements Model<Bdd, Bits, Bdd, Viewer> {
  readonly exact = true;
  readonly all = TRUE;
  readonly initial: Bdd;
  private readonly bdd: Manager;
  private readonly relation: Relation;

  constructor(
    private readonly structure: Structure,
    /** The reachable states; under fairness, those among them from which a fair path starts. */
    readonly domain: Bdd,
    /** A fair path is in each of these infinitely often. */
    private readonly fairness: readonly Bdd[] = [],
  ) {
    this.bdd = structure.bdd;
    this.relation = structure.relation;
    this.initial = this.intersect(structure.initial, domain);
  }

  static reachable(structure: Structure, onStep: (steps: number) => void): SymbolicModel {
    const { bdd, relation, initial } = structure;
    let reached = initial;
    for (let frontier = initial, steps = 1; frontier !== FALSE; steps++) {
      onStep(steps);
      frontier = bdd.and(relation.successors(frontier), not(reached));
      reached = bdd.or(reached, frontier);
      bdd.tidy(reached, frontier);
    }
    return new SymbolicModel(structure, bdd.keep(reached));
  }

  /** Without the states from which no fair path starts. */
  under(fairness: readonly Bdd[]): SymbolicModel {
    const fair = new SymbolicModel(this.structure, this.domain, fairness).forever(TRUE);
    return new SymbolicModel(this.structure, fair, fairness);
  }

  atom(states: Bdd): Bdd {
    return states;
  }

  complement(states: Bdd): Bdd {
    return not(states);
  }

  intersect(a: Bdd, b: Bdd): Bdd {
    return this.result(this.bdd.and(a, b));
  }

  isEmpty(states: Bdd): boolean {
    return !this.bdd.meets(this.domain, states);
  }

  before(goal: Bdd): Bdd {
    // The successors of a reachable state are reachable, so only fairness can rule one out.
    return this.result(this.relation.predecessors(this.fairness.length > 0 ? this.inDomain(goal) : goal, this.domain));
  }

  until(hold: Bdd, goal: Bdd): Bdd {
    return this.result(this.backward(this.inDomain(hold), this.inDomain(goal)));
  }

  forever(hold: Bdd): Bdd {
    const { bdd, relation } = this;
    let [states, previous] = [this.inDomain(hold), FALSE];
    while (states !== previous) {
      previous = states;
      for (const fair of this.fairness)
        states = relation.predecessors(this.backward(states, bdd.and(states, fair), previous), states);
      states = relation.predecessors(states, states);
      bdd.tidy(states, previous);
    }
    return this.result(states);
  }

  alike(viewer: Viewer, goal: Bdd): Bdd {
    return this.result(this.bdd.andExists(this.domain, goal, viewer.hidden));
  }

  has(states: Bdd, state: Bits): boolean {
    return this.bdd.holds(states, state);
  }

  step(from: Bits, goal: Bdd): Bits {
    return this.pick(this.bdd.and(this.after(this.only(from)), goal));
  }

  path(from: Bdd | { readonly state: Bits }, hold: Bdd, goal: Bdd): Bits[] {
    const { bdd } = this;
    const mark = bdd.kept.length;
    let frontier = typeof from === "number" ? this.inDomain(from) : this.only(from.state);
    const rings: Bdd[] = [];
    for (let seen = frontier; !bdd.meets(frontier, goal); seen = bdd.or(seen, frontier)) {
      if (frontier === FALSE) throw new Error("a path that was shown to exist was not found");
      const ring = bdd.keep(bdd.and(frontier, hold));
      rings.push(ring);
      frontier = bdd.and(this.after(ring), not(seen));
      bdd.tidy(seen, frontier);
    }
    let state = this.pick(bdd.and(frontier, goal));
    const states = [state];
    for (const ring of rings.reverse()) {
      states.push((state = this.pick(this.relation.predecessors(this.only(state), ring))));
      bdd.tidy();
    }
    bdd.kept.length = mark;
    return states.reverse();
  }

  /** Visits every fairness constraint and tries to come back. If it cannot, it has gone down a component, and tries again. */
  lasso(from: Bits, hold: Bdd): { states: Bits[]; loop: number } {
    const region = this.forever(hold);
    let states = [from];
    const last = (): Bits => states.at(-1) ?? from;
    const walk = (goal: Bdd): void => {
      states = states.concat(this.path({ state: last() }, region, this.intersect(region, goal)).slice(1));
    };
    for (;;) {
      const loop = states.length - 1;
      const start = this.result(this.only(last()));
      for (const fair of this.fairness) walk(fair);
      states.push(this.step(last(), region));
      if (this.has(this.until(region, start), last())) return (walk(start), { states, loop });
    }
  }

  twin(viewer: Viewer, run: readonly Bits[], goal: Bdd): Bits[] {
    const view = this.bdd.exists(this.only(run.at(-1) ?? new Uint8Array()), viewer.hidden);
    return this.path(this.initial, TRUE, this.intersect(view, goal));
  }

  private backward(hold: Bdd, goal: Bdd, ...live: readonly Bdd[]): Bdd {
    const { bdd } = this;
    let reached = goal;
    for (let frontier = goal; frontier !== FALSE;) {
      frontier = bdd.and(this.relation.predecessors(frontier, hold), not(reached));
      reached = bdd.or(reached, frontier);
      bdd.tidy(hold, reached, frontier, ...live);
    }
    return reached;
  }

  private after(states: Bdd): Bdd {
    return this.inDomain(this.relation.successors(states));
  }

  private inDomain(states: Bdd): Bdd {
    return this.bdd.and(this.domain, states);
  }

  private only(state: Bits): Bdd {
    return this.bdd.cube(this.structure.levels, state);
  }

  private pick(states: Bdd): Bits {
    return this.bdd.pick(states, (this.structure.levels.at(-1) ?? 0) + 1);
  }

  private result(states: Bdd): Bdd {
    this.bdd.keep(states);
    this.bdd.tidy();
    return states;
  }
}
