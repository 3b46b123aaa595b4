// Whether a property that depends on what lies beyond the bounds may pass as "not refuted".
import type { Evaluator } from "../evaluator.js";
import type { States } from "../explicit/paths.js";
import type { Formula } from "../formula.js";

/**
 * A claim about every run or every view stands unless one within the bounds breaks it. A claim that there is a run or
 * a view stands only if the model has it, and so does the claim in `eventually` that its goal can be reached at all.
 */
export class Presumption<Atom, Viewer> {
  private readonly known = new Map<Formula<Atom, Viewer>, States>();
  private readonly strict: Presumption<Atom, Viewer>;

  constructor(
    private readonly evaluator: Evaluator<States, number, Atom, Viewer>,
    private readonly cut: States,
    /** The states so near the bounds that nothing need be shown of them. */
    private readonly excused: States = cut,
  ) {
    this.strict = excused === cut ? this : new Presumption(evaluator, cut);
  }

  stands(formula: Formula<Atom, Viewer>): boolean {
    const { model } = this.evaluator;
    return model.isEmpty(model.intersect(model.initial, model.complement(this.where(formula, true))));
  }

  /** Each part of a formula is only ever asked for one value. */
  private where(formula: Formula<Atom, Viewer>, value: boolean): States {
    let states = this.known.get(formula);
    if (!states) this.known.set(formula, (states = this.compute(formula, value)));
    return states;
  }

  private compute(formula: Formula<Atom, Viewer>, value: boolean): States {
    const { evaluator } = this;
    const { model } = evaluator;
    const not = (states: States): States => model.complement(states);
    const both = (a: States, b: States): States => model.intersect(a, b);
    const either = (a: States, b: States): States => not(both(not(a), not(b)));
    if (formula.kind === "atom") return not(evaluator.where(formula, !value));
    if (formula.kind === "not") return this.where(formula.of, !value);
    if ("parts" in formula) {
      const parts = formula.parts.map((part) => this.where(part, value));
      return (formula.kind === "and") === value ? parts.reduce(both, model.all) : parts.reduce(either, not(model.all));
    }
    if (value) return either(evaluator.where(formula, true), this.excused);

    const broken = not(this.where(formula.of, false));
    if (formula.kind === "considers") return not(model.alike(formula.viewer, broken, "surely"));
    if (formula.kind !== "forever") return not(model.until(model.all, broken));
    const met = either(both(this.strict.where(formula.of, false), not(this.cut)), evaluator.where(formula.of, false));
    return both(not(model.forever(broken)), either(model.until(model.all, met), this.excused));
  }
}
