// The `calls` of a started role, and the type parameters that carry data from caller to callee.
import type { Machines } from "../projection/machines.js";
import type { Module } from "../projection/position.js";
import type { Member } from "./prompt-types.js";
import { generic, objectType, quote, union } from "./text.js";

/** A longer union gets a name, or the text for a deep chain of calls would grow with the square of its depth. */
const MAX_UNNAMED = 6;

/** A callee's `init` is given its caller's data, so each callee has a type parameter for its own. */
export function callTypes(
  root: Module,
  played: readonly Module[],
  machines: Machines,
): { parameters: string[]; names: string[]; inputs: string[]; calls: Member[] } {
  const dataOf = new Map(played.map((module, index) => [module, index === 0 ? "Data" : `Data${index}`]));
  const callers = new Map(played.map((module) => [module, new Set<Module>()]));
  for (const caller of played) for (const { callee } of machines.framesOf(caller)) callers.get(callee)?.add(caller);
  const required = new Set(
    played.filter((module) =>
      Object.values(machines.of(module).views).some(({ moves }) => moves?.some(({ handler }) => handler)),
    ),
  );
  const named = new Map<Module, string>();
  const inputs: string[] = [];
  // A callee that is given no handlers hands its caller's data on.
  const feeders = (module: Module): string[] => {
    const found = new Set(callers.get(module));
    const terms: string[] = [];
    for (const caller of found) {
      terms.push(dataOf.get(caller) ?? "");
      if (caller === root || required.has(caller)) continue;
      const input = named.get(caller);
      if (input) terms.push(input);
      else for (const outer of callers.get(caller) ?? []) found.add(outer);
    }
    return terms.sort((a, b) => a.length - b.length || (a < b ? -1 : 1));
  };
  const feedRoot = new Set(feeders(root));
  const parameters = played.map(
    (module) =>
      `${dataOf.get(module)}${feedRoot.has(dataOf.get(module) ?? "") ? " extends Input" : ""} = ${module === root ? "Input" : "never"}`,
  );
  const entries = played.slice(1).map((module, index) => {
    const terms = feeders(module);
    if (terms.length > MAX_UNNAMED) {
      named.set(module, `Input${index + 1}`);
      inputs.push(`${named.get(module)} = ${union(terms)}`);
    }
    const input = `NoInfer<${named.get(module) ?? union(terms)}>`;
    const role = generic(
      "psc.Role",
      [`{ readonly name: ${quote(module.name)} }`, input, dataOf.get(module) ?? ""],
      module.name.length + 16,
    );
    return `readonly ${quote(module.name)}${required.has(module) ? "" : "?"}: ${role}`;
  });
  const optional = played.slice(1).every((module) => !required.has(module));
  const doc = "The handlers of the roles that it can come to play in calls.";
  return {
    parameters: ["Input = unknown", ...parameters],
    names: [...dataOf.values()].slice(1),
    inputs,
    calls: entries.length > 0 ? [{ name: "calls", optional, type: objectType(entries), doc }] : [],
  };
}
