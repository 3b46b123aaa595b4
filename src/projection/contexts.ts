// A view that expects a message, in a call that may already have ended, is judged against all that can follow a return.
import type { Budget } from "./budget.js";
import type { Automaton } from "./determinise.js";
import { entryOf, type Module } from "./position.js";
import type { Conflict, View } from "./view.js";

/** What can follow unseen when a module reaches an ending. */
interface Context {
  readonly views: ReadonlySet<View>;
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
      if (view.ending === "" || view.edges.size === 0 || view.action) continue;
      const context = contexts.get(view.ending) ?? contextOf(view, automaton);
      contexts.set(view.ending, context);
      budget.spend(context.views.size, entryOf(module));
      const conflict = judge(view, context);
      if (conflict) conflicts.push(conflict);
    }
  }
  return conflicts;
}

function contextOf(start: View, automaton: (module: Module) => Automaton): Context {
  const views = new Set<View>();
  const seen = new Map<Module, Set<string>>();
  let root: Module | undefined;
  const work = [start];
  for (const { module, ending } of work) {
    const endings = seen.get(module) ?? new Set();
    if (ending === "" || endings.has(ending)) continue;
    seen.set(module, endings.add(ending));
    if (module.protocol.startable && !module.role.service) root ??= module;
    for (const { returns } of automaton(module).waiting) {
      const next = returns.get(ending);
      if (next) work.push(next);
      if (next) views.add(next);
    }
  }
  return { views, root };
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
  }
  const expected = edges.values().next().value?.steps[0];
  return root && expected && { module, kind: "waiting", view, expected, root };
}
