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

/**
 * Whether other agents can take the run to an endless state in the calls of that node: those of a call, of parallel
 * calls, or of dialogues with no deadline. At the end of a dialogue or a branch, the others are still going on.
 */
export function hasEndlessCall(node: Node, leading: ReadonlySet<Node>): boolean {
  const leads = (call: Node): boolean => call.kind === "call" && leading.has(call.callee.entry.to);
  const whole = node.kind === "end" ? node.owner : node;
  if (whole.kind === "parallel")
    return whole.branches.some((call, branch) => leads(call) && !(node.kind === "end" && node.branch === branch));
  if (whole.kind !== "each") return leads(whole);
  return whole.within === undefined && whole.protocol.nodes.some((inner) => inner.owner === whole && leads(inner));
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
