// The states that are marked `endless`, and what leads to them.
import type { Node } from "../joint/model.js";
import { around } from "../joint/states.js";
import { components } from "./components.js";
import type { Reachability } from "./reachability.js";
import { nextNodes } from "./termination.js";

/** A run at the node is in an endless state, or below one. */
export function isEndless(node: Node): boolean {
  return around(node.state).some(({ declaration }) => declaration.endless);
}

/** The reached nodes from which a run can get to an endless state, in their protocol or in one that they call. */
export function leadingToEndless(reachability: Reachability): ReadonlySet<Node> {
  const leading = new Set([...reachability.reached].filter(isEndless));
  if (leading.size === 0) return leading;
  const next = (node: Node): Node[] => nextNodes(node, reachability);
  for (const { members } of components(reachability.reached, next)) {
    if (members.some((node) => leading.has(node) || next(node).some((to) => leading.has(to))))
      for (const node of members) leading.add(node);
  }
  return leading;
}
