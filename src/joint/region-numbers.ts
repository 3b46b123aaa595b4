// Numbers the regions of a protocol. Marks carry the numbers, so versions that may mix must agree on them.
import type { Writable } from "./draft.js";
import { arrowsOf, toInterrupts } from "./graph.js";
import type { Arrow, Node, Protocol, Region, Transition } from "./model.js";
import { eventKey, printTrigger } from "./print.js";
import { regionsOf } from "./regions.js";

/** In the order in which a walk finds them that heeds no duration, no state's name and no order of declaration. */
export function numberRegions({ entry, interrupts }: Protocol): void {
  const found = new Set<Writable<Region>>();
  const nodes = new Set([entry.to]);
  for (const node of nodes) {
    for (const region of regionsOf(node)) found.add(region);
    for (const { to } of inFixedOrder(node)) nodes.add(to);
  }
  // No mark names a region that no run enters.
  [...new Set([...found, ...interrupts.keys()])].forEach((region: Writable<Region>, at) => (region.number = at + 1));
}

function inFixedOrder(node: Node): readonly Arrow[] {
  if (node.kind !== "choice" && node.kind !== "call") return arrowsOf(node);
  const keyed: (readonly [string, Arrow])[] =
    node.kind === "call" ? [...node.exits] : node.transitions.map((transition) => [keyOf(transition), transition]);
  keyed.sort(([a], [b]) => (a < b ? -1 : Number(a > b)));
  return [...keyed.map(([, arrow]) => arrow), ...[toInterrupts(node) ?? []].flat()];
}

function keyOf({ trigger, event }: Transition): string {
  return `${!trigger || trigger.kind === "after" ? (trigger?.kind ?? "") : printTrigger(trigger)}: ${eventKey(event)}`;
}
