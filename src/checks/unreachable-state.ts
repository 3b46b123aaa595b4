// A state or final that no run enters.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { ordinaryArrowsOf } from "../joint/graph.js";
import type { FinalNode, Node, Protocol, State } from "../joint/model.js";
import { describeNode } from "../joint/print.js";
import { around } from "../joint/states.js";
import { enteredStates } from "../reachability/reachability.js";
import type { Analysis } from "./analysis.js";

export function* unreachableState({ joint, reachability }: Analysis): Iterable<Diagnostic> {
  for (const protocol of joint.own) {
    const entered = enteredStates(protocol, reachability);
    const missed = [
      ...protocol.states.filter((state) => !entered.has(state) && (!state.parent || entered.has(state.parent))),
      ...protocol.finals.filter((final) => !reachability.reached.has(final)),
    ];
    if (missed.length === 0) continue;
    const sources = sourcesIn(protocol, reachability.reached);
    for (const target of missed) {
      const source = sources.get(target);
      yield {
        code: "unreachable-state",
        span: target.declaration.name.span,
        message: `No run enters ${"kind" in target ? "final" : "state"} \`${target.name}\`.`,
        related: source ? [{ span: source.span, message: "this would lead there" }] : [],
        help: !source
          ? `Lead a transition to it with \`-> ${target.name}\`, or remove it.`
          : reachability.reached.has(source)
            ? `What ${describeNode(source)} runs never ends in a way that leads there. Let it, or remove \`${target.name}\`.`
            : `It follows ${describeNode(source)}, which no run enters either.`,
      };
    }
  }
}

/** For each state and final, a node outside it that is written to lead into it; a reached one if there is one. */
function sourcesIn(protocol: Protocol, reached: ReadonlySet<Node>): Map<State | FinalNode, Node> {
  const sources = new Map<State | FinalNode, Node>();
  const byName = new Map([...protocol.states, ...protocol.finals].map((target) => [target.name, target]));
  for (const node of protocol.nodes) {
    // A line that no final of the callee selects has no arrow.
    const body = node.named ? node.state?.declaration.body : undefined;
    for (const line of body?.kind === "call" ? (body.continuations ?? []) : []) {
      const target = byName.get(line.target.text);
      if (target && target !== node.state && !sources.has(target)) sources.set(target, node);
    }
    const holders = new Set<State | FinalNode>(around(node.state));
    for (const { to } of ordinaryArrowsOf(node)) {
      if (reached.has(to)) continue;
      for (const target of to.kind === "final" ? [to] : around(to.state)) {
        if (holders.has(target)) break;
        if (reached.has(node) || !sources.has(target)) sources.set(target, node);
      }
    }
  }
  return sources;
}
