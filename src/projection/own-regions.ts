// The regions that an agent keeps or may interrupt. It must know exactly when each of them begins and ends.
import type { Node, Region } from "../joint/model.js";
import { crossing, interruptsOf, regionsOf, type Crossing } from "../joint/regions.js";
import type { Seat } from "../reachability/seats.js";
import { entryOf, type Module, type Position, type Step } from "./position.js";

export const NO_CROSSING: Crossing = { leaves: [], enters: [] };

export function keeps({ names }: Seat, { keeper }: Region): boolean {
  return names.has(keeper.text);
}

export function mayInterrupt({ node, seat }: Position, region: Region): boolean {
  return interruptsOf(node.protocol, region).some(({ event }) => seat.names.has(event.sender.text));
}

function isOwn(position: Position, region: Region): boolean {
  return keeps(position.seat, region) || mayInterrupt(position, region);
}

/** Whether the agent keeps or may interrupt a region around the position, in its own call. */
export function isInOwnRegion(position: Position): boolean {
  return regionsOf(position.node).some((region) => isOwn(position, region));
}

/** An interrupt that the agent makes, or takes as the keeper. It belongs to the region's view, wherever the agent is. */
export function isOwnInterrupt({ interrupt, kind, from }: Step): boolean {
  return interrupt !== undefined && (kind === "sends" || (kind === "receives" && keeps(from.seat, interrupt)));
}

/** Of the regions that end and begin with the step, the agent's own. */
export function ownCrossing(step: Step): Crossing {
  const { from, to, arrow, transition } = step;
  if (!from.node.region && !to.node.region) return NO_CROSSING;
  const origin: Node = transition?.from ?? from.node;
  const { leaves, enters } = crossing(origin, arrow);
  // The region's view is the same wherever the agent is, so it cannot list the regions inside.
  const inner = isOwnInterrupt(step) ? [] : regionsOf(from.node).slice(regionsOf(origin).length).reverse();
  return {
    leaves: [...inner, ...leaves].filter((region) => isOwn(from, region)),
    enters: enters.filter((region) => isOwn(to, region)),
  };
}

/** The outermost of the regions that the step leaves or, if there is none, enters. */
export function regionCrossed({ from, transition, arrow }: Step): Region | undefined {
  const { leaves, enters } = crossing(transition?.from ?? from.node, arrow);
  return leaves.at(-1) ?? enters[0];
}

/** The agent's own regions among those in which the call begins. */
export function crossingAtEntry(module: Module): Crossing {
  const entry = entryOf(module);
  if (!entry.node.region) return NO_CROSSING;
  return { leaves: [], enters: regionsOf(entry.node).filter((region) => isOwn(entry, region)) };
}

/** Empty if no region ends or begins. */
export function crossingKey({ leaves, enters }: Crossing): string {
  if (leaves.length === 0 && enters.length === 0) return "";
  return `-${leaves.map(({ number }) => number).join()}+${enters.map(({ number }) => number).join()}`;
}
