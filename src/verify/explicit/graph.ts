// A state space written out, and the budget that keeps it in hand.
import { isMemoryLow, moreMemory } from "../../diagnostics/memory.js";
import { Exhausted, type Watch } from "../watch.js";

export interface Label {
  /** A fair path does not leave a task enabled for ever without a step of it. A step with none need never be taken. */
  readonly task: string | undefined;
  /** The tasks that count as enabled where the step starts, though their own steps have to wait. */
  readonly waiting?: readonly string[] | undefined;
  /** The one agent that sees something of the step, and what it sees. */
  readonly seer: number | undefined;
  readonly sight: string;
}

/** States are numbers. Each has a step, if only back to itself. */
export interface Graph {
  readonly initial: readonly number[];
  readonly targets: readonly (readonly number[])[];
  /** In the order of `targets`. */
  readonly labels: readonly (readonly Label[])[];
  /** A cut state stands for all that could follow where exploring stopped. */
  readonly cut: readonly boolean[];
}

export class TooManyStates extends Exhausted {}

export class StateBudget {
  private spent = 0;
  private nextPulse = 0;

  constructor(
    private readonly limit: number,
    private readonly watch: Watch,
  ) {}

  get left(): number {
    return this.limit - this.spent;
  }

  spend(states: number): void {
    if ((this.spent += states) > this.limit)
      throw new TooManyStates(
        `the model has more than ${this.limit.toLocaleString("en")} states`,
        "Raise the bound `states`, lower the others, or state the property in a smaller protocol.",
      );
    if (isMemoryLow()) throw new Exhausted("the model needs more memory than Node has been given", moreMemory);
    if (this.spent < this.nextPulse) return;
    this.nextPulse = this.spent + 1000;
    this.watch.pulse(Math.round(this.spent), "states");
  }
}

/** Numbers values by their keys, in the order met. */
export class Numbering<T> {
  readonly values: T[] = [];
  private readonly numbers = new Map<string, number>();

  constructor(private readonly onNew: () => void = () => {}) {}

  of(key: string, value: T): number {
    let number = this.numbers.get(key);
    if (number !== undefined) return number;
    this.onNew();
    this.numbers.set(key, (number = this.values.push(value) - 1));
    return number;
  }
}

export interface Space<State, Step extends Label & { readonly to: State } = Label & { readonly to: State }> {
  readonly initial: Iterable<State>;
  key(state: State): string;
  steps(state: State): readonly Step[];
  isCut(state: State): boolean;
}

/** `onSteps` is given the steps of each state in turn. */
export function explore<State, Step extends Label & { readonly to: State }>(
  space: Space<State, Step>,
  budget: StateBudget,
  onSteps?: (steps: readonly Step[]) => void,
): { graph: Graph; states: readonly State[] } {
  const states = new Numbering<State>(() => budget.spend(1));
  const distinct = new Numbering<Label>();
  const number = (state: State): number => states.of(space.key(state), state);
  const shared = ({ task, waiting, seer, sight }: Label): Label => {
    const label = { task, waiting, seer, sight };
    return distinct.values[distinct.of(`${task} ${waiting?.join()} ${seer} ${sight}`, label)] ?? label;
  };
  const initial = Array.from(space.initial, number);
  const targets: number[][] = [];
  const labels: Label[][] = [];
  for (const state of states.values) {
    const steps = space.steps(state);
    onSteps?.(steps);
    // Steps cost as much as states where there are many to each.
    budget.spend(steps.length / 8);
    targets.push(steps.map(({ to }) => number(to)));
    labels.push(steps.map(shared));
  }
  return {
    graph: { initial, targets, labels, cut: states.values.map((one) => space.isCut(one)) },
    states: states.values,
  };
}
