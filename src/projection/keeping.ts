// What a keeper must know of its region, beside the interrupts: who may be a member already, and whom it depends on.
import type { Node, Region } from "../joint/model.js";
import { withCallees } from "../joint/properties.js";
import { crossing, interruptersOf, interruptsOf, regionsOf } from "../joint/regions.js";
import { isEndless } from "../reachability/endless.js";
import { certainlyEnabled } from "../reachability/sizes.js";
import { keeps } from "./own-regions.js";
import { entryOf, type Module, type Position, type Step } from "./position.js";

/** The other roles that can be in the event before the call, if it begins in a region. */
export function rolesAtEntry(keeper: Module, modules: readonly Module[]): string[] {
  const others = modules.filter((module) => module !== keeper && module.protocol === keeper.protocol);
  return others.flatMap((module) =>
    module.callers.length > 0 && entryOf(module).joined !== 0 ? module.role.name : [],
  );
}

/** The other interrupters, if the run can come to depend on them for a way out of the region. */
export function awaitedIn(keeper: Module, region: Region): string[] {
  const { protocol, positions } = keeper;
  const inside = positions.filter((at) => !at.dropped && regionsOf(at.node).includes(region) && keeps(at.seat, region));
  const isKeeper = (name: string): boolean => inside.every(({ seat }) => seat.names.has(name));
  // The keeper may pass on an interrupt that has no timer.
  const timed = interruptsOf(protocol, region).filter(({ trigger }) => trigger?.kind === "after");
  if (timed.some(({ event }) => isKeeper(event.sender.text))) return [];
  const leaving = new Set(inside.filter(({ steps }) => steps.some((step) => isWayOut(step, region))));
  for (const { sources } of leaving) for (const step of sources) if (isWayOn(step, region)) leaving.add(step.from);
  const isSure = (at: Position): boolean =>
    (leaving.has(at) || at.pending !== undefined || at.node.owner !== undefined) && !mayNotReturn(at.node);
  return inside.every(isSure) ? [] : interruptersOf(protocol, region).filter((name) => !isKeeper(name));
}

/** The interrupts of the regions inside count. What needs a failure, a guard or enough members does not. */
function isWayOn({ interrupt, transition, from }: Step, region: Region): boolean {
  const regions = regionsOf(from.node);
  if (!regions.includes(region) || (transition && !certainlyEnabled(transition))) return false;
  return !interrupt || regions.indexOf(interrupt) > regions.indexOf(region);
}

function isWayOut(step: Step, region: Region): boolean {
  return isWayOn(step, region) && crossing(step.transition?.from ?? step.from.node, step.arrow).leaves.includes(region);
}

function mayNotReturn(node: Node): boolean {
  return node.kind === "call" && withCallees([node.callee]).some(({ nodes }) => nodes.some(isEndless));
}
