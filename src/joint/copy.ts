// Copies the charts of protocols. Events, states, regions and timers are shared with the originals.
import type { Writable } from "./draft.js";
import type { Arrow, Node, Notice, Protocol, Transition } from "./model.js";
import { regionsOf } from "./regions.js";

export interface Changes {
  /** In place of the transition's own. An event that this leaves with neither acts nor notices is taken out. */
  readonly notices?: (transition: Transition) => readonly Notice[];
  /** What to call in place of a protocol that is not copied. */
  readonly callee?: (protocol: Protocol) => Protocol;
}

/** The copies call one another. Unless an event is taken out, nodes keep their indices. */
export function copyProtocols(protocols: Iterable<Protocol>, changes: Changes = {}): Map<Protocol, Writable<Protocol>> {
  const copies = new Map(Array.from(protocols, (protocol) => [protocol, { ...protocol }]));
  const calleeOf = (callee: Protocol): Protocol => copies.get(callee) ?? changes.callee?.(callee) ?? callee;
  for (const copy of copies.values()) copyChart(copy, calleeOf, changes.notices);
  return copies;
}

/** `protocol` comes with the nodes of the original, and is given its own. */
function copyChart(
  protocol: Writable<Protocol>,
  calleeOf: (callee: Protocol) => Protocol,
  change: Changes["notices"],
): void {
  const nodes: Writable<Node>[] = [];
  const bypasses = new Map<Node, Arrow>();
  const byIndex = protocol.nodes.map((node) => {
    const only = node.kind === "choice" ? node.transitions[0] : undefined;
    if (only?.event.acts.length === 0 && change?.(only).length === 0) return void bypasses.set(node, only);
    const copy = { ...node, protocol, index: nodes.length };
    nodes.push(copy);
    return copy;
  });
  const copyOf = <Kind extends Node>(node: Kind): Kind => byIndex[node.index] as Kind;
  const follow = ({ to, starts, renews }: Arrow): Arrow => {
    const onward = bypasses.get(to);
    if (!onward) return { to: copyOf(to), starts, renews };
    const outermost = regionsOf(onward.to).find((region) => region === renews || region === onward.renews);
    return follow({ to: onward.to, starts: [...starts, ...onward.starts], renews: outermost });
  };

  for (const node of nodes) {
    node.owner &&= copyOf(node.owner);
    if (node.kind === "choice") {
      node.transitions = node.transitions.map((transition) => {
        const { declaration, trigger, event, staysIn } = transition;
        const { to, starts, renews } = follow(transition);
        const notices = change ? change(transition) : transition.notices;
        return { to, starts, renews, from: node, declaration, trigger, event, staysIn, notices };
      });
    } else if (node.kind === "call") {
      node.callee = calleeOf(node.callee);
      // The finals that one line matches share its arrow.
      const arrows = new Map(Array.from(node.exits.values(), (exit) => [exit, follow(exit)]));
      node.exits = new Map(Array.from(node.exits, ([final, exit]) => [final, arrows.get(exit) ?? exit]));
    } else if (node.kind === "each") {
      node.dialogue = follow(node.dialogue);
      node.next = follow(node.next);
    } else if (node.kind === "parallel") {
      node.branches = node.branches.map(copyOf);
      node.lines = node.lines.map(({ pattern, arrow }) => ({ pattern, arrow: follow(arrow) }));
    }
  }
  protocol.entry = follow(protocol.entry);
  protocol.finals = protocol.finals.map(copyOf);
  protocol.interrupts = new Map(Array.from(protocol.interrupts, ([region, node]) => [region, copyOf(node)]));
  protocol.nodes = nodes;
}
