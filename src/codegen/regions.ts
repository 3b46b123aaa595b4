// What regions add to the ways in which a call can end.
import type { Protocol } from "../joint/model.js";
import { withCallees } from "../joint/properties.js";
import { hasRegions, regionsOf } from "../joint/regions.js";
import { canFail } from "../projection/failures.js";
import type { Machines } from "../projection/machines.js";
import type { Module, Position } from "../projection/position.js";
import type { Projection } from "../projection/projection.js";

/** The protocols that are called in a region, at any depth. */
export function interruptibleProtocols({ modules }: Projection): Set<Protocol> {
  const nodes = [...new Set(modules.map(({ protocol }) => protocol))].flatMap((protocol) => protocol.nodes);
  return new Set(withCallees(nodes.flatMap((node) => (node.kind === "call" && node.region ? [node.callee] : []))));
}

/** The modules that can be open when an `interrupt when failed` drops the agent. */
export function failingModules(machines: Machines): Set<Module> {
  const { modules } = machines.projection;
  if (!hasRegions(modules.map(({ protocol }) => protocol))) return new Set();
  return new Set(modules.flatMap((module) => (canFail(module) ? machines.played(module) : [])));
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
