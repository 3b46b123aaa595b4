// A view that expects a message, in a call that may already have ended, is judged against all that can follow a return.
import { returnsToAgent } from "../machine/ending.js";
import type { Budget } from "./budget.js";
import type { Automaton } from "./determinise.js";
import { crossingKey } from "./own-regions.js";
import { entryOf, isMarkAlone, type Module } from "./position.js";
import type { Conflict, Frame, View } from "./view.js";

/** What can follow unseen when a module reaches an ending. */
interface Context {
  readonly views: ReadonlySet<View>;
  /** Those of them that follow a call in a region, each with the frame of that call. */
  readonly interrupted: readonly (readonly [Frame, View])[];
  /** A started protocol that may then be complete, and of which the agent is no service. */
  readonly root: Module | undefined;
}

export function contextConflicts(
  modules: readonly Module[],
  automaton: (module: Module) => Automaton,
  budget: Budget,
): Conflict[] {
  const conflicts: Conflict[] = [];
  for (const module of modules) {
    const contexts = new Map<string, Context>();
    for (const view of automaton(module).views.values()) {
      if (!mayHaveEnded(view)) continue;
      const known = contexts.get(view.exit);
      const context = known ?? contextOf(view, automaton);
      contexts.set(view.exit, context);
      budget.spend(context.views.size, entryOf(module));
      const conflict = judge(view, context) ?? (known ? undefined : judgeMarks(view, context, automaton));
      if (conflict) conflicts.push(conflict);
    }
  }
  return conflicts;
}

/** The views of callers that an agent can come to while it still waits in a callee. */
export function* viewsAfterWaiting(
  modules: readonly Module[],
  automaton: (module: Module) => Automaton,
): Iterable<View> {
  for (const module of modules) {
    const waiting = [...automaton(module).views.values()].filter(mayHaveEnded);
    for (const view of new Map(waiting.map((one) => [one.exit, one])).values()) yield* contextOf(view, automaton).views;
  }
}

function mayHaveEnded({ ending, edges, action }: View): boolean {
  return ending !== "" && edges.size > 0 && !action;
}

function contextOf(start: View, automaton: (module: Module) => Automaton): Context {
  const views = new Set<View>();
  const interrupted: [Frame, View][] = [];
  const seen = new Map<Module, Set<string>>();
  let root: Module | undefined;
  const work = [start];
  for (const { module, exit } of work) {
    const exits = seen.get(module) ?? new Set();
    if (!returnsToAgent(exit) || exits.has(exit)) continue;
    seen.set(module, exits.add(exit));
    if (module.protocol.startable && !module.role.service) root ??= module;
    for (const frame of automaton(module).waiting) {
      const next = frame.returns.get(exit);
      if (!next) continue;
      work.push(next);
      views.add(next);
      if (frame.interrupts.size > 0) interrupted.push([frame, next]);
    }
  }
  return { views, interrupted, root };
}

/** A mark that would interrupt an open call must not also be one of a later call of the same protocol, or an outer one. */
function judgeMarks(
  { module }: View,
  { interrupted }: Context,
  automaton: (module: Module) => Automaton,
): Conflict | undefined {
  for (const [{ interrupts }, next] of interrupted) {
    const later = [...next.edges.values()].filter(({ push }) => push);
    const outer = [...contextOf(next, automaton).views].flatMap(({ edges }) => [...edges.values()]);
    for (const { label, steps } of [...later, ...outer]) {
      const [first, second] = [interrupts.get(label)?.steps[0], steps[0]];
      if (first && second) return { module, kind: "stack", first, second };
    }
  }
  return undefined;
}

function judge(view: View, { views, root }: Context): Conflict | undefined {
  const { module, kernel, edges } = view;
  for (const next of views) {
    for (const [label, { steps }] of edges) {
      const [first, second] = [steps[0], next.edges.get(label)?.steps[0]];
      if (first && second) return { module, kind: "stack", first, second };
    }
  }
  for (const next of views) {
    const first = next.kernel.find(({ position }) => position.acts);
    const second = kernel.find(({ position }) => position.node.kind !== "final");
    if (first && second) return { module, kind: "offer", first, second };
    const crosses = next.kernel.find(({ crossing }) => crossingKey(crossing) !== "");
    if (crosses && second) return { module, kind: "region", first: crosses, second };
  }
  const awaited = Array.from(edges.values(), ({ steps }) => steps[0]);
  const expected = awaited.find((step) => step && !isMarkAlone(step)) ?? awaited[0];
  return root && expected && { module, kind: "waiting", view, expected, root };
}
