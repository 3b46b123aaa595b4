// A completed protocol and all that it calls, as text that has no trace of layout, order of declaration or states' names.
import { toInterrupts } from "../../../src/joint/graph.js";
import type { Arrow, Node, Protocol } from "../../../src/joint/model.js";
import { printTransition } from "../../../src/joint/print.js";
import { exitsOf } from "../completion.js";

/** `finalName` gives the name by which a final is to be known. */
export function outlineOf(root: Protocol, finalName = (name: string) => name): string[] {
  const numbers = new Map<Node, number>([[root.entry.to, 0]]);
  const numberOf = (node: Node) => numbers.get(node) ?? numbers.set(node, numbers.size).size - 1;
  const waysOf = (node: Node): [string, Pick<Arrow, "to">][] => {
    if (node.kind === "choice")
      return node.transitions.map((one) => [
        `${printTransition(one)} ${JSON.stringify(one.notices.map(({ to, label, because }) => [to, label, because]))}`,
        one,
      ]);
    const ways = exitsOf(node).map(([exit, arrow]): [string, Arrow] => [finalName(exit), arrow]);
    if (node.kind === "call") return [...ways, [`call ${node.callee.name}`, node.callee.entry]];
    if (node.kind === "each") return [...ways, ["dialogue", node.dialogue]];
    return node.kind === "parallel"
      ? [...ways, ...node.branches.map((to, at): [string, { to: Node }] => [`branch ${at}`, { to }])]
      : [];
  };
  const lines: string[] = [];
  const interruptsAt = (node: Node): [string, Pick<Arrow, "to">][] =>
    [toInterrupts(node) ?? []].flat().map((arrow) => ["interrupts", arrow]);
  for (const [node, number] of numbers)
    for (const [text, { to }] of [...waysOf(node), ...interruptsAt(node)].toSorted(([a], [b]) =>
      a < b ? -1 : Number(a > b),
    ))
      lines.push(`${number}: ${text} -> ${numberOf(to)}`);
  return lines;
}
