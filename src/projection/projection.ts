// Projects a joint specification on every role of every protocol, and gathers the conflicts met on the way.
import { hasRecursion } from "../reachability/termination.js";
import { Budget } from "./budget.js";
import { contextConflicts, viewsAfterWaiting } from "./contexts.js";
import { Determiniser, type Automaton } from "./determinise.js";
import { Needs } from "./needs.js";
import { OnlyMarks } from "./only-marks.js";
import type { Module } from "./position.js";
import { SpentCalls } from "./spent.js";
import type { Conflict } from "./view.js";

export interface Projection {
  readonly modules: readonly Module[];
  readonly automaton: (module: Module) => Automaton;
  readonly spent: SpentCalls;
  readonly needs: Needs;
  readonly conflicts: readonly Conflict[];
  /** What it took to build, in visits to a position. */
  readonly work: number;
}

/** The modules must have been summarised. */
export function project(modules: readonly Module[]): Projection {
  const { automaton, conflicts, spent, budget } = determinise(modules);
  const needs = new Needs(modules, automaton, spent, budget);
  return { modules, automaton, spent, needs, conflicts: [...conflicts, ...needs.conflicts], work: budget.spent };
}

/** The conflicts that `project` finds, at less cost: only with recursion can the needs add any. */
export function conflictsOf(modules: readonly Module[]): Pick<Projection, "conflicts" | "work"> {
  if (hasRecursion(new Set(modules.map(({ protocol }) => protocol)))) return project(modules);
  const { conflicts, budget } = determinise(modules);
  return { conflicts, work: budget.spent };
}

function determinise(modules: readonly Module[]) {
  const budget = new Budget(modules.reduce((count, { positions }) => count + positions.length, 0));
  const spent = new SpentCalls(budget);
  const onlyMarks = new OnlyMarks(modules);
  let determiniser: Determiniser;
  const automaton = (module: Module): Automaton => determiniser.automaton(module);
  do determiniser = new Determiniser(modules, spent, budget, onlyMarks);
  while (onlyMarks.awaitIn(viewsAfterWaiting(modules, automaton)));
  const conflicts = [...determiniser.conflicts, ...contextConflicts(modules, automaton, budget)];
  return { automaton, conflicts, spent, budget };
}
