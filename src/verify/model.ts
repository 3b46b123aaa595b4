// What the evaluator needs of a model, be it a graph or BDDs.

/**
 * Where a model was cut off, a formula may be undecided. Evaluating it `surely` gives the states where it holds
 * whatever lies beyond the cut, and `maybe` all but those where it surely fails.
 */
export type Certainty = "surely" | "maybe";

export interface Model<States, State, Atom, Viewer> {
  /** Nothing was cut off, so both certainties agree. */
  readonly exact: boolean;
  readonly all: States;
  readonly initial: States;
  atom(atom: Atom, certainty: Certainty): States;
  complement(states: States): States;
  intersect(a: States, b: States): States;
  isEmpty(states: States): boolean;
  /** Those with a successor in `goal`. */
  before(goal: States): States;
  /** Those with a path to `goal` through `hold`. */
  until(hold: States, goal: States): States;
  /** Those with a fair, infinite path within `hold`. */
  forever(hold: States): States;
  /** Those that the viewer cannot tell from some state of `goal`. */
  alike(viewer: Viewer, goal: States, certainty: Certainty): States;

  has(states: States, state: State): boolean;
  /** Each of the following may assume that what it is asked for exists. */
  step(from: State, goal: States): State;
  /** A shortest path, with both its ends. */
  path(from: States | { readonly state: State }, hold: States, goal: States): State[];
  /** A fair path that starts at `from`, and whose last state is again the one at `loop`. */
  lasso(from: State, hold: States): { readonly states: State[]; readonly loop: number };
  /** A run from the start to `goal`, which the viewer cannot tell from `run`. */
  twin(viewer: Viewer, run: readonly State[], goal: States): State[];
}
