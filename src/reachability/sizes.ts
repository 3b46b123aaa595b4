// Lower bounds on the sizes of sets.
import type { AgentSet, Node } from "../joint/model.js";
import { termsOf } from "../joint/sets.js";

/** How many members the set has at least, whenever a run is at the node. */
export function leastSize(node: Node, set: AgentSet): number {
  const sizes = termsOf(set).map((term) => {
    if (term.kind !== "name") return 0;
    if (node.names.get(term.name.text) === "one") return 1;
    return node.protocol.roles.find(({ name }) => name === term.name.text)?.size ?? 0;
  });
  return Math.max(...sizes);
}
