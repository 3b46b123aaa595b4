// A part of a protocol from which none of its finals can be reached.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { Node } from "../joint/model.js";
import { describeNode, printList } from "../joint/print.js";
import { interruptsAround, isFailure } from "../joint/regions.js";
import { components } from "../reachability/components.js";
import { leadingToEndless } from "../reachability/endless.js";
import type { Reachability } from "../reachability/reachability.js";
import { runTo } from "../reachability/runs.js";
import { canStick } from "../reachability/termination.js";
import { withoutFailures } from "../reachability/without-failures.js";
import type { Analysis } from "./analysis.js";

/**
 * Whatever can reach no final leads into a trap: a component with no way out. Each trap is one finding, however many
 * states and callers lead into it. A trap with a dead end or an unhandled exit is left to those rules, and one
 * that can reach an endless state is meant.
 */
export function* noExit(analysis: Analysis): Iterable<Diagnostic> {
  const reachability = withoutFailures(analysis.joint, analysis.reachability);
  const next = (node: Node): readonly Node[] => [
    ...onward(node, reachability),
    ...interruptsAround(node).flatMap((interrupt) => (isFailure(interrupt) ? [] : interrupt.to)),
  ];
  const judged = [...reachability.reached].filter((node) => node.protocol.finals.length > 0 && !node.owner);
  const spared = leadingToEndless(reachability);
  for (const { members } of components(judged, next)) {
    if (members.some(({ kind }) => kind === "final")) continue;
    // Parallel calls are one state, which can reach whatever any of its branches can.
    if (members.some((node) => spared.has(node.owner?.kind === "parallel" ? node.owner : node))) continue;
    const inside = new Set(members);
    if (members.some((node) => next(node).some((to) => !inside.has(to)))) continue;
    if (members.some((node) => (node.named || node.owner) && canStick(node, analysis.reachability))) continue;
    const first = members.reduce((a, b) => (precedes(b, a) ? b : a));
    yield { code: "no-exit", span: first.span, runs: [runTo(analysis, first)], ...explain(first, members) };
  }
}

function precedes(a: Node, b: Node): boolean {
  return a.named === b.named ? a.span.start < b.span.start : a.named;
}

/** Where the way to a final goes from a node. A call that cannot return passes the blame to its callee. */
function onward(node: Node, reachability: Reachability): readonly Node[] {
  const returns = (call: Node): boolean => call.kind === "call" && reachability.finals(call.callee).size > 0;
  if (node.kind === "call" && !returns(node)) return node.callee.finals.length > 0 ? [node.callee.entry.to] : [];
  if (node.kind === "parallel" && !node.branches.every(returns)) return node.branches.filter((call) => !returns(call));
  if (node.kind === "each") return [node.within === undefined ? node.dialogue.to : node.next.to];
  if (node.kind === "end") return node.owner.kind === "each" ? [node.owner.next.to] : [];
  return reachability.arrows(node).map(({ to }) => to);
}

function explain(first: Node, members: readonly Node[]): Pick<Diagnostic, "message" | "help" | "related"> {
  const { protocol } = first;
  const finals = protocol.finals.map(({ name }) => name);
  const mayFail = members.some((node) => interruptsAround(node).some(isFailure));
  const lead = `From ${describeNode(first)}, \`${protocol.name}\` can never reach ${printList(finals, "or")}${mayFail ? " by itself (a failure is no way out)" : ""}`;
  if (first.kind === "call" && first.callee.finals.length === 0) {
    const { name, declaration } = first.callee;
    return {
      message: `${lead}: \`${name}\` has no final, so the call never returns.`,
      related: [{ span: declaration.name.span, message: "this protocol is endless" }],
      help: `Give \`${name}\` a final${first.owner?.kind === "each" ? ", or give the `each` a deadline with `within`" : ""}, or end the call with an \`interrupt\` of a state around it. If it is meant to go on for ever, mark one of its states as \`endless\`.`,
    };
  }
  const others = members.filter((node) => node.named && node !== first).sort((a, b) => a.span.start - b.span.start);
  const related = others.slice(0, 8).map(({ span }) => ({ span, message: "the run goes round through here" }));
  const inside = new Set(members);
  const recursive = members.some(
    (node) => node.kind === "call" && inside.has(node.callee.entry.to) && node.callee.finals.length > 0,
  );
  return recursive
    ? {
        message: `${lead}: the recursion only ever goes deeper.`,
        related,
        help: "Add a way to a final that does not make the call, so that the innermost call can return. If it is meant to go on for ever, mark one of its states as `endless`.",
      }
    : {
        message: `${lead}: every way on leads back there.`,
        related,
        help: `Add a transition out of the loop. If it is meant to go on for ever, write \`endless state ${first.state?.name}\`.`,
      };
}
