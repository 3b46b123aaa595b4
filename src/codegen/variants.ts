// A callee can have other notices for each protocol that calls it. Its variants share one function and one type of handlers.
import type { Machines } from "../projection/machines.js";
import type { Module } from "../projection/position.js";
import type { View } from "../projection/view.js";

/** The modules of one name. The first is the one that is judged on its own. */
export type Variants = readonly [Module, ...Module[]];

export function variantsOf(modules: readonly Module[]): Variants[] {
  const byName = new Map<string, [Module, ...Module[]]>();
  for (const module of modules) if (!byName.get(module.name)?.push(module)) byName.set(module.name, [module]);
  return [...byName.values()];
}

export function viewsOf(variants: Variants, { projection }: Machines): View[] {
  return variants.flatMap((module) => [...projection.automaton(module).views.values()]);
}

/** The variants after the first that some started role plays, each with one such role. The rest need no machine. */
export function laterVariants(firsts: readonly Module[], machines: Machines): Map<Module, Module> {
  const known = new Set(firsts);
  const roots = new Map<Module, Module>();
  for (const root of firsts.filter(({ protocol }) => protocol.startable))
    for (const played of machines.played(root)) if (!known.has(played) && !roots.has(played)) roots.set(played, root);
  return roots;
}
