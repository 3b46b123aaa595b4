// Who can open a conversation depends on the cast, since guards and picks count members.
import { evaluate, isEnabled, type Names } from "../../machine/agents.js";
import type { Machine } from "../../machine/machine.js";
import { machineName, viewOf } from "../../machine/step.js";

export interface CastMember {
  readonly name: string;
  /** Those of its role and of all that it can come to play, its own first. */
  readonly machines: readonly Machine[];
}

export function partsOf(roles: readonly (readonly Machine[])[], cast: Names): CastMember[] {
  return roles.flatMap((machines) => (cast.get(machines[0]?.role ?? "") ?? []).map((name) => ({ name, machines })));
}

export function openersOf(parts: readonly CastMember[], cast: Names): CastMember[] {
  return parts.filter(({ name, machines }) => canOpen(machines, cast, name));
}

function canOpen(machines: readonly Machine[], cast: Names, self: string): boolean {
  let names = cast;
  for (let [machine] = machines; machine?.entry;) {
    const { moves, enter } = viewOf(machine, machine.entry.view);
    const known = names;
    if (!enter) return moves?.some((move) => isEnabled(move, moves, known, self)) ?? true;
    names = new Map(Object.entries(enter.arguments).map(([role, set]) => [role, evaluate(set, known)]));
    const callee: string | undefined = machine.calls?.[enter.call]?.callee;
    machine = machines.find((other) => machineName(other) === callee);
    if (machine && !names.has(machine.role)) names = new Map(names).set(machine.role, [self]);
  }
  return false;
}
