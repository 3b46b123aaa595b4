// The one evaluator of formulas, for every kind of model.
import type { Formula } from "./formula.js";
import type { Certainty, Model } from "./model.js";

export class Evaluator<States, State, Atom, Viewer> {
  private readonly known = {
    surely: new Map<Formula<Atom, Viewer>, States>(),
    maybe: new Map<Formula<Atom, Viewer>, States>(),
  };

  constructor(readonly model: Model<States, State, Atom, Viewer>) {}

  /** The states where the formula surely has that value. */
  where(formula: Formula<Atom, Viewer>, value: boolean): States {
    return value ? this.states(formula, "surely") : this.model.complement(this.states(formula, "maybe"));
  }

  /** A formula is true if it holds in every initial state. Undefined if that depends on what was cut off. */
  verdict(formula: Formula<Atom, Viewer>): boolean | undefined {
    const { model } = this;
    const nowhere = (states: States): boolean => model.isEmpty(model.intersect(model.initial, states));
    if (!nowhere(this.where(formula, false))) return false;
    return nowhere(model.complement(this.where(formula, true))) ? true : undefined;
  }

  /** The states from which `goal` is at most 1, 2, … steps of the viewers' doubt away, until there are no more. */
  layers(viewers: readonly Viewer[], goal: States, certainty: Certainty): States[] {
    const { model } = this;
    const layers: States[] = [];
    for (let reached = goal; ;) {
      const from = reached;
      reached = this.union(viewers.map((viewer) => model.alike(viewer, from, certainty)));
      layers.push(reached);
      if (model.isEmpty(model.intersect(reached, model.complement(from)))) return layers;
    }
  }

  private states(formula: Formula<Atom, Viewer>, asked: Certainty): States {
    const certainty = this.model.exact ? "surely" : asked;
    let states = this.known[certainty].get(formula);
    if (states === undefined) this.known[certainty].set(formula, (states = this.compute(formula, certainty)));
    return states;
  }

  private compute(formula: Formula<Atom, Viewer>, certainty: Certainty): States {
    const { model } = this;
    const of = (operand: Formula<Atom, Viewer>): States => this.states(operand, certainty);
    switch (formula.kind) {
      case "atom":
        return model.atom(formula.atom, certainty);
      case "not":
        return model.complement(this.states(formula.of, certainty === "surely" ? "maybe" : "surely"));
      case "and":
        return this.intersection(formula.parts.map(of));
      case "or":
        return this.union(formula.parts.map(of));
      case "next":
        return model.before(of(formula.of));
      case "until":
        return model.until(of(formula.hold), of(formula.of));
      case "forever":
        return model.forever(of(formula.of));
      case "considers":
        return model.alike(formula.viewer, of(formula.of), certainty);
      case "chain":
        return this.layers(formula.viewers, of(formula.of), certainty).at(-1) ?? model.all;
    }
  }

  private intersection(parts: readonly States[]): States {
    return parts.reduce((a, b) => this.model.intersect(a, b), this.model.all);
  }

  private union(parts: readonly States[]): States {
    return this.model.complement(this.intersection(parts.map((part) => this.model.complement(part))));
  }
}
