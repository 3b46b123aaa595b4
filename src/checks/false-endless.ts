// A state that is marked `endless`, although it can reach a final of its protocol.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { Arrow, Node, Protocol, State } from "../joint/model.js";
import { around } from "../joint/states.js";
import type { Reachability } from "../reachability/reachability.js";
import { runAlong } from "../reachability/runs.js";
import { withoutFailures } from "../reachability/without-failures.js";
import type { Analysis } from "./analysis.js";

export function* falseEndless(analysis: Analysis): Iterable<Diagnostic> {
  // The variants of a callee share their states.
  const reported = new Set<State>();
  // A failure is no way out for `no-exit`, so a state that has no other needs the mark.
  let sure: Reachability | undefined;
  for (const protocol of analysis.joint.protocols) {
    if (!protocol.states.some(({ declaration }) => declaration.endless)) continue;
    const ways = waysToFinals(protocol, (sure ??= withoutFailures(analysis.joint, analysis.reachability)));
    for (const node of ways.keys()) {
      for (const state of around(node.state)) {
        if (!state.declaration.endless || reported.has(state)) continue;
        reported.add(state);
        const arrows: Arrow[] = [];
        for (let arrow = ways.get(node); arrow; arrow = ways.get(arrow.to)) arrows.push(arrow);
        const final = protocol.finals.find((one) => one === arrows.at(-1)?.to);
        yield {
          code: "invalid",
          span: state.declaration.name.span,
          message: `\`${state.name}\` is marked \`endless\`, but it can reach the final \`${final?.name}\`.`,
          runs: [runAlong(analysis, node, arrows)],
          help: "Remove `endless`, which a state that can reach a final does not need, or remove the way to the final.",
        };
      }
    }
  }
}

/** For each reached node that can reach a final, the first arrow of a way with the fewest steps. The nearest come first. */
function waysToFinals({ nodes, finals }: Protocol, reachability: Reachability): Map<Node, Arrow | undefined> {
  const entering = new Map(nodes.map((node) => [node, new Array<readonly [Node, Arrow]>()]));
  for (const node of nodes) {
    if (!reachability.reached.has(node)) continue;
    for (const arrow of reachability.arrows(node)) entering.get(arrow.to)?.push([node, arrow]);
  }
  const ways = new Map<Node, Arrow | undefined>(finals.map((final) => [final, undefined]));
  for (const node of ways.keys())
    for (const [from, arrow] of entering.get(node) ?? []) if (!ways.has(from)) ways.set(from, arrow);
  return ways;
}
