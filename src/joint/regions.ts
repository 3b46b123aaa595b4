// Which regions a node is in, and which of them an arrow leaves and enters.
import { bindersOf } from "./graph.js";
import type { Arrow, Node, Protocol, Region, Transition } from "./model.js";

export interface Crossing {
  /** Innermost first. */
  readonly leaves: readonly Region[];
  /** Outermost first. */
  readonly enters: readonly Region[];
}

const stays: Crossing = { leaves: [], enters: [] };

/** The regions around the node in its own protocol, outermost first. */
export function regionsOf({ region }: Pick<Node, "region">): Region[] {
  const regions: Region[] = [];
  for (let next = region; next; next = next.parent) regions.push(next);
  return regions.reverse();
}

/** With no `from`, the arrow is the protocol's entry. A region that is entered afresh is in both lists. */
export function crossing(from: Node | undefined, { to, renews }: Arrow): Crossing {
  if (!from?.region && !to.region) return stays;
  const [before, after] = [from ? regionsOf(from) : [], regionsOf(to)];
  const interrupted = from?.kind === "choice" && from.interrupts ? from.region : undefined;
  const changed = before.findIndex((region, at) => region !== after[at] || region === renews || region === interrupted);
  const kept = changed < 0 ? before.length : changed;
  return { leaves: before.slice(kept).reverse(), enters: after.slice(kept) };
}

/** The first events of the region's interrupts. */
export function interruptsOf({ interrupts }: Protocol, region: Region): readonly Transition[] {
  return interrupts.get(region)?.transitions ?? [];
}

/** Those of every region around the node, outermost first. */
export function interruptsAround(node: Node): Transition[] {
  return regionsOf(node).flatMap((region) => interruptsOf(node.protocol, region));
}

/** The names of their senders, each once. */
export function interruptersOf(protocol: Protocol, region: Region): string[] {
  return [...new Set(interruptsOf(protocol, region).map(({ event }) => event.sender.text))];
}

export function hasRegions(protocols: Iterable<Protocol>): boolean {
  return [...protocols].some(({ interrupts }) => interrupts.size > 0);
}

/** Whether it is the first event of an `interrupt when failed(…)`. No run can count on one. */
export function isFailure({ trigger }: Transition): boolean {
  return trigger?.kind === "failed";
}

const noNames: ReadonlySet<string> = new Set();
const boundIn = new WeakMap<Protocol, ReadonlyMap<Region, ReadonlySet<string>>>();

/**
 * The names that are unbound on the way to the node. For a region's interrupts they are those that the region can bind
 * while it lasts, since nobody can tell whether it has done so yet. Any other node has none.
 */
export function namesLostAt(node: Node): ReadonlySet<string> {
  if (node.kind !== "choice" || !node.interrupts || !node.region) return noNames;
  const names = boundIn.get(node.protocol) ?? namesBoundInside(node.protocol);
  boundIn.set(node.protocol, names);
  return names.get(node.region) ?? noNames;
}

function namesBoundInside({ nodes, interrupts }: Protocol): Map<Region, Set<string>> {
  const bound = new Map(Array.from(interrupts.keys(), (region) => [region, new Set<string>()]));
  const add = (node: Node, names: readonly string[], leaves: readonly Region[]): void => {
    for (const region of regionsOf(node))
      if (!leaves.includes(region)) for (const name of names) bound.get(region)?.add(name);
  };
  for (const node of nodes) {
    if (node.kind === "each") add(node, [node.member, ...node.intos], []);
    for (const transition of node.kind === "choice" && node.region ? node.transitions : []) {
      const names = bindersOf(transition.event).map(({ word }) => word.text);
      if (names.length > 0) add(node, names, crossing(node, transition).leaves);
    }
  }
  return bound;
}
