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
): { parameters: string[]; names: string[]; defaults: string[]; inputs: string[]; calls: Member[] } {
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
  const callees = played.slice(1);
  const names = callees.map((module) => dataOf.get(module) ?? "");
  // The data of a callee that calls nothing matters to nobody.
  const leaves = new Set(
    callees.flatMap((module, index) => (machines.framesOf(module).length === 0 ? [names[index]] : [])),
  );
  const fallback = (name: string): string => (name === "Data" ? "Input" : leaves.has(name) ? "unknown" : "never");
  const given = callees.map((module, index) => {
    const terms = feeders(module);
    if (terms.length <= MAX_UNNAMED) return terms;
    const name = `Input${index + 1}`;
    named.set(module, name);
    inputs.push(`${name} = ${union(terms)}`);
    return [name];
  });
  /** The entries, with the data of callees that call others replaced by what `assume` gives. */
  const table = (assume: (name: string) => string): string => {
    const typeOf = (name: string): string => (name === "Data" || leaves.has(name) ? name : assume(name));
    const entries = callees.map((module, index) => {
      const terms = given[index]?.map(typeOf) ?? [];
      const name = names[index] ?? "";
      const own = typeOf(name);
      const data = own === name || own === "unknown" ? own : `NoInfer<${own}>`;
      const input = terms.includes("unknown") ? "unknown" : `NoInfer<${union(terms)}>`;
      const role = generic(
        "psc.Role",
        [`{ readonly name: ${quote(module.name)} }`, input, data],
        module.name.length + 16,
      );
      return `readonly ${quote(module.name)}${required.has(module) ? "" : "?"}: ${role}`;
    });
    return objectType(entries);
  };
  // TypeScript infers all type arguments or none, so `Role<Input>({…})` leaves the callees' data unknown. Two more
  // tables are sound whatever it is: callees hand on the started role's data, or expect nothing of one another's.
  const tables = [table((name) => name)];
  if (names.length > leaves.size) {
    const handedOn = table((name) => (feedRoot.has(name) ? "Data & Input" : "Data"));
    const apart = table((name) => (feedRoot.has(name) ? "Input" : "unknown"));
    tables.push(generic("psc.Uninferred", ["Calls", handedOn, apart]));
    names.push("Calls");
  }
  const parameters = ["Data", ...names].map(
    (name) => `${name}${feedRoot.has(name) ? " extends Input" : ""} = ${fallback(name)}`,
  );
  const optional = callees.every((module) => !required.has(module));
  const doc = "The handlers of the roles that it can come to play in calls.";
  return {
    parameters: ["Input = unknown", ...parameters],
    names,
    defaults: names.map((name) => `${name} = ${fallback(name)}`),
    inputs,
    calls: callees.length > 0 ? [{ name: "calls", optional, type: union(tables), doc }] : [],
  };
}
