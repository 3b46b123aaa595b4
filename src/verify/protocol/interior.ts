// What can happen inside a call, or between a split and its join.
import { arrowsOf, calleesOf, ordinaryArrowsOf } from "../../joint/graph.js";
import type { CallNode, Node } from "../../joint/model.js";
import { withCallees } from "../../joint/properties.js";
import type { Split } from "../../joint/run/stepper.js";
import { components } from "../../reachability/components.js";
import { hasRecursion } from "../../reachability/termination.js";

export interface Interior {
  /** Those of a split's own dialogues and branches, and those of all that is called. */
  readonly nodes: readonly Node[];
  readonly recurses: boolean;
  /** It neither recurses nor loops. */
  readonly isFinite: boolean;
}

const interiors = new WeakMap<Node, Interior>();

export function interiorOf(node: CallNode | Split): Interior {
  const known = interiors.get(node);
  if (known) return known;
  const own = node.kind === "call" ? [] : node.protocol.nodes.filter(({ owner }) => owner === node);
  const called = withCallees(calleesOf([node, ...own]));
  const nodes = [...own, ...called.flatMap((protocol) => protocol.nodes)];
  const recurses = hasRecursion(called);
  // The interrupts of a region around the split lead out of it.
  const next = (from: Node): Node[] =>
    (from.owner === node ? ordinaryArrowsOf(from) : arrowsOf(from)).map(({ to }) => to);
  const loops = components(nodes, next).some(({ cyclic }) => cyclic);
  const interior = { nodes, recurses, isFinite: !recurses && !loops };
  interiors.set(node, interior);
  return interior;
}
