// Whether a protocol's runs end, and how deep its calls go.
import { calleesOf } from "../joint/graph.js";
import type { Joint, Node, Protocol } from "../joint/model.js";
import { interruptsAround, isFailure } from "../joint/regions.js";
import { components } from "./components.js";
import type { Reachability } from "./reachability.js";
import { certainlyEnabled } from "./sizes.js";

export interface Termination {
  /** "always" if no run is infinite or gets stuck; "never" if none is complete. */
  readonly terminates: "always" | "possibly" | "never";
  /** The most calls that can be open inside one another. */
  readonly depth: number | "unbounded";
}

/** Whether a region around the node has an interrupt that needs no failure. One that can lack members is `too-few`. */
function canBeInterrupted(node: Node): boolean {
  return !interruptsAround(node).every(isFailure);
}

/** Whether a run can be left at the node with no way on: a dead end, or an ending that has no continuation. */
export function canStick(node: Node, reachability: Reachability): boolean {
  if (node.kind === "choice")
    return !node.interrupts && !node.transitions.some(certainlyEnabled) && !canBeInterrupted(node);
  if (node.kind === "call") return [...reachability.finals(node.callee)].some((final) => !node.exits.has(final));
  return node.kind === "parallel" && reachability.selection(node).missing !== undefined;
}

/** Where a run can go from the node, into its calls too. */
export function nextNodes(node: Node, reachability: Reachability): Node[] {
  return [
    ...reachability.arrows(node).map(({ to }) => to),
    ...(node.kind === "call" ? [node.callee.entry.to] : node.kind === "parallel" ? node.branches : []),
  ];
}

/** Whether one of the protocols can call itself, by their text. */
export function hasRecursion(protocols: Iterable<Protocol>): boolean {
  return components(protocols, ({ nodes }) => calleesOf(nodes)).some(({ cyclic }) => cyclic);
}

export function termination(joint: Joint, reachability: Reachability): (protocol: Protocol) => Termination {
  const next = (node: Node): Node[] => nextNodes(node, reachability);
  const doubtful = new Set<Node>();
  for (const { members, cyclic } of components(reachability.reached, next)) {
    if (cyclic || members.some((node) => canStick(node, reachability) || next(node).some((to) => doubtful.has(to)))) {
      for (const node of members) doubtful.add(node);
    }
  }

  const callees = ({ nodes }: Protocol): Protocol[] =>
    nodes.flatMap((node) => (node.kind === "call" && reachability.reached.has(node) ? [node.callee] : []));
  const depths = new Map<Protocol, number>();
  for (const { members, cyclic } of components(joint.protocols, callees)) {
    const deepest = members.flatMap(callees).reduce((most, callee) => Math.max(most, (depths.get(callee) ?? 0) + 1), 0);
    for (const protocol of members) depths.set(protocol, cyclic ? Infinity : deepest);
  }

  return (protocol) => {
    const depth = depths.get(protocol) ?? 0;
    const ends = reachability.finals(protocol).size > 0;
    return {
      terminates: !ends ? "never" : doubtful.has(protocol.entry.to) ? "possibly" : "always",
      depth: depth === Infinity ? "unbounded" : depth,
    };
  };
}
