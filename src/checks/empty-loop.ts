// A cycle or a recursion that can go round with no event.
import type { Diagnostic, RunStep } from "../diagnostics/diagnostic.js";
import type { Node, Protocol } from "../joint/model.js";
import { describeNode } from "../joint/print.js";
import { printSet } from "../joint/sets.js";
import { shorten, stepOf } from "../joint/steps.js";
import { components } from "../reachability/components.js";
import { canSkip, silentFinals } from "../reachability/reachability.js";
import { runTo, skipNote } from "../reachability/runs.js";
import { leastSize } from "../reachability/sizes.js";
import { selectLines } from "../reachability/tuples.js";
import type { Analysis } from "./analysis.js";

type Finals = (protocol: Protocol) => ReadonlySet<string>;

export function* emptyLoop(analysis: Analysis): Iterable<Diagnostic> {
  const finals = silentFinals(analysis.joint);
  const next = (node: Node): readonly Node[] => silentMoves(node, finals);
  const quiet = [...analysis.reachability.reached].filter(({ kind }) => kind !== "choice");
  for (const { members, cyclic } of components(quiet, next)) {
    if (!cyclic) continue;
    const first = members.filter(({ named }) => named).reduce((a, b) => (b.span.start < a.span.start ? b : a));
    const cycle = shortestCycle(first, new Set(members), next);
    const { steps, deeper } = roundOf(cycle);
    const others = cycle.filter((node) => node.named && node !== first);
    yield {
      code: "empty-loop",
      span: first.span,
      message: deeper
        ? `From ${describeNode(first)}, \`${first.protocol.name}\` can call itself again and again with no event.`
        : `A run can come back to ${describeNode(first)} again and again with no event.`,
      related: others.slice(0, 8).map(({ span }) => ({ span, message: "by way of this state" })),
      runs: [runTo(analysis, first), { title: "Then, with no event", steps }],
      help: helpFor(cycle),
    };
  }
}

function silentMoves(node: Node, finals: Finals): readonly Node[] {
  switch (node.kind) {
    case "call":
      return [node.callee.entry.to, ...[...finals(node.callee)].flatMap((final) => node.exits.get(final)?.to ?? [])];
    case "each":
      return canSkip(node) ? [node.next.to, node.dialogue.to] : [node.dialogue.to];
    case "parallel": {
      const endings = node.branches.map(({ callee }) => finals(callee));
      const lines = [...selectLines(node, endings).selected.keys()];
      return [...node.branches, ...lines.flatMap((line) => node.lines[line]?.arrow.to ?? [])];
    }
    case "end":
      return node.owner.kind === "each" ? [node.owner.next.to] : [];
    default:
      return [];
  }
}

function shortestCycle(first: Node, inside: ReadonlySet<Node>, next: (node: Node) => readonly Node[]): Node[] {
  const parents = new Map<Node, Node | undefined>([[first, undefined]]);
  for (const from of parents.keys()) {
    for (const to of next(from)) {
      if (to === first) {
        const cycle: Node[] = [];
        for (let node: Node | undefined = from; node; node = parents.get(node)) cycle.push(node);
        return cycle.reverse();
      }
      if (inside.has(to) && !parents.has(to)) parents.set(to, from);
    }
  }
  return [first];
}

function roundOf(cycle: readonly Node[]): { steps: readonly RunStep[]; deeper: boolean } {
  const steps: RunStep[] = [];
  let depth = 0;
  cycle.forEach((node, index) => {
    const to = cycle[(index + 1) % cycle.length];
    if (node.kind === "end" || (node.kind === "parallel" && to?.owner === node)) return;
    const step = stepOf(node, undefined, depth);
    const enters = node.kind === "call" && to === node.callee.entry.to;
    if (enters) depth++;
    if (enters || to?.owner === node) steps.push(step);
    else steps.push({ ...step, note: node.kind === "each" ? skipNote(node) : "ends with no event" });
  });
  return { steps: shorten(steps), deeper: depth > 0 };
}

function helpFor(cycle: readonly Node[]): string {
  const each = cycle.find((node) => node.kind === "each" && canSkip(node));
  if (each?.kind !== "each") return "Put an event on the way round, such as a message or a `decides` before the call.";
  const group = printSet(each.group);
  const cause =
    leastSize(each, each.group) === 0
      ? `The \`each\` ends at once if \`${group}\` is empty.`
      : "The `each` can reach its deadline before any event, and drop every member.";
  return `${cause} Put an event on the way round, such as \`${each.hub} decides again\`.`;
}
