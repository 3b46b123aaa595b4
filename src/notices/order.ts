// The one order in which the search goes. Layout, durations, the order of declarations and the names of states have
// no part in it, so versions that differ only in those get the same labels.
import { toInterrupts } from "../joint/graph.js";
import type { Arrow, Node, Protocol, Transition } from "../joint/model.js";
import { withCallees } from "../joint/properties.js";
import { untimedKey } from "../projection/offers.js";

export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

/** Timers come first. */
function keyOf(transition: Transition): string {
  return `${transition.trigger?.kind === "after" ? " " : ""}${untimedKey(transition)}`;
}

/** The nodes of the protocol and of all that it calls, numbered as a breadth-first walk meets them. */
export function walkOrder(root: Protocol): Map<Node, number> {
  const ranks = new Map<Node, number>();
  const queue: Node[] = [];
  const meet = (node: Node): void => {
    if (!ranks.has(node)) ranks.set(node, queue.push(node) - 1);
  };
  // A call goes on only once its callee's finals have been met, since their names must not decide the order.
  const callers = new Map<Protocol, (Node & { kind: "call" })[]>();
  const finals = new Map<Protocol, string[]>();
  const follow = (arrow: Arrow | undefined): void => arrow && meet(arrow.to);

  const visit = (node: Node): void => {
    if (node.kind === "choice") {
      const moves = node.transitions.map((transition) => ({ key: keyOf(transition), transition }));
      for (const { transition } of moves.sort((a, b) => compareText(a.key, b.key))) follow(transition);
    } else if (node.kind === "call") {
      if (!callers.get(node.callee)?.push(node)) callers.set(node.callee, [node]);
      follow(node.callee.entry);
      for (const final of finals.get(node.callee) ?? []) follow(node.exits.get(final));
    } else if (node.kind === "final") {
      if (!finals.get(node.protocol)?.push(node.name)) finals.set(node.protocol, [node.name]);
      for (const call of callers.get(node.protocol) ?? []) follow(call.exits.get(node.name));
    } else if (node.kind === "each") {
      follow(node.dialogue);
      follow(node.next);
    } else if (node.kind === "parallel") {
      // The first line that matches is taken, so their order is part of the meaning.
      node.branches.forEach(meet);
      for (const { arrow } of node.lines) follow(arrow);
    }
    follow(toInterrupts(node));
  };
  // A callee is judged even if no run gets to its call.
  let visited = 0;
  for (const { entry } of [root, ...withCallees([root]).sort((a, b) => compareText(a.name, b.name))]) {
    follow(entry);
    for (let node; (node = queue[visited]); visited++) visit(node);
  }
  return ranks;
}
