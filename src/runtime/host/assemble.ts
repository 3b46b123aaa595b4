// Makes roles from machines, with handlers that no generated type has checked.
import type { Machine } from "../../machine/machine.js";
import { machineName } from "../../machine/step.js";
import { defineRole, movesOf, type AnyRole } from "./role.js";

/** `machines` are those of a role and of all that it can come to play, its own first. */
export function assemble(machines: readonly Machine[], handlers: (machine: Machine) => object): AnyRole {
  const [root, ...callees] = machines;
  if (!root) throw new TypeError("a role has at least its own machine");
  const calls = callees.map(
    (machine) => [machineName(machine), defineRole(machineName(machine), [machine])(handlers(machine))] as const,
  );
  return defineRole(machineName(root), [root, ...callees])({ ...handlers(root), calls: Object.fromEntries(calls) });
}

export function moveHandlers(machine: Machine, handlerFor: (key: string) => unknown): object {
  const keys = movesOf(machine).flatMap(({ handler }) => handler ?? []);
  return Object.fromEntries(keys.map((key) => [key, handlerFor(key)]));
}
