// The runs that show why a formula has its value.
import type { Evaluator } from "./evaluator.js";
import { operandsOf, type Formula } from "./formula.js";

export interface Witness<State, Viewer> {
  states: State[];
  /** The last state is again the one at this index, and the run goes round for ever. */
  loop?: number;
  /** Who cannot tell this run from the one before it in the list. */
  viewer?: Viewer;
  /** What holds, or does not, at its end. */
  claim?: { readonly text: string; readonly holds: boolean };
}

/** None if the value rests on all runs at once, as when `always` is true. */
export function witnesses<States, State, Atom, Viewer>(
  evaluator: Evaluator<States, State, Atom, Viewer>,
  formula: Formula<Atom, Viewer>,
  value: boolean,
): Witness<State, Viewer>[] {
  if (value && !isShown(formula, true)) return [];
  return new Search(evaluator).from(formula, value);
}

/** Whether some run can show it. */
function isShown<A, V>(formula: Formula<A, V>, value: boolean): boolean {
  if (formula.kind === "not") return isShown(formula.of, !value);
  if ("parts" in formula) return operandsOf(formula).some((part) => isShown(part, value));
  return value && formula.kind !== "atom";
}

class Search<States, State, Atom, Viewer> {
  private run: Witness<State, Viewer> = { states: [] };
  private readonly runs = [this.run];

  constructor(private readonly evaluator: Evaluator<States, State, Atom, Viewer>) {}

  from(formula: Formula<Atom, Viewer>, value: boolean): Witness<State, Viewer>[] {
    const { evaluator } = this;
    const { model } = evaluator;
    const starts = model.intersect(model.initial, evaluator.where(formula, value));
    if (model.isEmpty(starts)) return [];
    let [core, holds] = [formula, value];
    while (core.kind === "not") [core, holds] = [core.of, !holds];
    // Searching from all initial states at once gives a shortest run.
    const [hold, goal] = core.kind === "until" && holds ? [core.hold, core.of] : [];
    this.run.states =
      hold && goal
        ? model.path(starts, evaluator.where(hold, true), evaluator.where(goal, true))
        : model.path(starts, starts, starts);
    this.show(goal ?? formula, goal ? true : value);
    return this.runs;
  }

  private show(formula: Formula<Atom, Viewer>, value: boolean): void {
    const { evaluator, run } = this;
    const { model } = evaluator;
    const here = run.states.at(-1);
    if (here === undefined) return;
    if (formula.text !== undefined) run.claim = { text: formula.text, holds: value };
    if (formula.kind === "not") return this.show(formula.of, !value);
    if ("parts" in formula) {
      const parts = formula.parts.filter((part) => model.has(evaluator.where(part, value), here));
      const decides = (formula.kind === "or") === value;
      // The last, as that is the conclusion of an implication.
      const part = parts.findLast((one) => isShown(one, value)) ?? (decides ? parts[0] : undefined);
      return part && this.show(part, value);
    }
    if (!value || formula.kind === "atom") return;

    const goal = evaluator.where(formula.of, true);
    if (formula.kind === "considers") this.doubt(formula.viewer, goal);
    else if (formula.kind === "chain") this.chain(formula.viewers, goal);
    else if (run.loop !== undefined) return;
    else if (formula.kind === "next") run.states.push(model.step(here, goal));
    else if (formula.kind === "until")
      run.states = run.states.concat(model.path({ state: here }, evaluator.where(formula.hold, true), goal).slice(1));
    else {
      const { states, loop } = model.lasso(here, goal);
      run.loop = run.states.length - 1 + loop;
      run.states = run.states.concat(states.slice(1));
    }
    delete this.run.claim;
    this.show(formula.of, true);
  }

  private doubt(viewer: Viewer, goal: States): void {
    this.run = { viewer, states: this.evaluator.model.twin(viewer, this.run.states, goal) };
    this.runs.push(this.run);
  }

  private chain(viewers: readonly Viewer[], goal: States): void {
    const { model } = this.evaluator;
    const layers = [goal, ...this.evaluator.layers(viewers, goal, "surely")];
    for (let here; (here = this.run.states.at(-1)) !== undefined;) {
      const state = here;
      const nearer = layers[layers.findIndex((layer) => model.has(layer, state)) - 1];
      if (nearer === undefined) return;
      const viewer = viewers.find((one) => model.has(model.alike(one, nearer, "surely"), state));
      if (viewer === undefined) return;
      this.doubt(viewer, nearer);
    }
  }
}
