// What regions add to the ways in which a call can end.
import type { Protocol } from "../joint/model.js";
import { isFailure, regionsOf } from "../joint/regions.js";
import type { Machines } from "../projection/machines.js";
import type { Module, Position } from "../projection/position.js";
import type { Projection } from "../projection/projection.js";

/** The protocols that are called in a region, at any depth. */
export function interruptibleProtocols({ modules }: Projection): Set<Protocol> {
  const calleesOf = ({ nodes }: Protocol, anywhere: boolean): Protocol[] =>
    nodes.flatMap((node) => (node.kind === "call" && (anywhere || node.region) ? [node.callee] : []));
  const protocols = new Set(modules.map(({ protocol }) => protocol));
  const inside = new Set([...protocols].flatMap((protocol) => calleesOf(protocol, false)));
  for (const protocol of inside) for (const callee of calleesOf(protocol, true)) inside.add(callee);
  return inside;
}

/** Whether an `interrupt when failed` can drop the agent, in the module or in a call. */
export function canFail(module: Module, machines: Machines): boolean {
  const drops = ({ steps }: Position): boolean =>
    steps.some(({ transition, to }) => transition && to.dropped && isFailure(transition));
  return machines.played(module).some(({ positions }) => positions.some(drops));
}

/** The modules that can be open when that happens. */
export function failingModules(machines: Machines): Set<Module> {
  const { modules } = machines.projection;
  if (!modules.some(({ protocol }) => protocol.interrupts.size > 0)) return new Set();
  return new Set(modules.flatMap((module) => (canFail(module, machines) ? machines.played(module) : [])));
}

/** Whether the agent keeps or may interrupt a region around each of the positions, and so stays until that ends. */
export function staysForRegion(positions: readonly Position[], { automaton }: Projection): boolean {
  return (
    positions.length > 0 &&
    positions.every(({ module, node, joined }) => {
      const around = regionsOf(node);
      return (
        joined !== 0 && [...automaton(module).views.values()].some(({ region }) => region && around.includes(region))
      );
    })
  );
}
