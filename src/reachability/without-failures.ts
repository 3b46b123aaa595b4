// Where a run can go if nobody fails from now on. No run can count on a failure, so one is never a way out.
import { holdsInterrupts } from "../joint/graph.js";
import type { Arrow, Joint, Node, ParallelNode } from "../joint/model.js";
import { hasRegions, interruptsAround, isFailure } from "../joint/regions.js";
import { reachability, type Reachability } from "./reachability.js";
import { selectLines, type Selection } from "./tuples.js";

/** What follows a failure still counts as reached. Each node has the interrupts around it among its own arrows. */
export function withoutFailures(joint: Joint, all: Reachability): Reachability {
  if (!hasRegions(joint.protocols)) return all;
  const sure = reachability(joint, (transition) => !isFailure(transition));
  const selections = new Map<ParallelNode, Selection>();
  const selection = (node: ParallelNode): Selection => {
    const found =
      selections.get(node) ??
      selectLines(
        node,
        node.branches.map(({ callee }) => sure.finals(callee)),
      );
    selections.set(node, found);
    return found;
  };
  const own = (node: Node): readonly Arrow[] => {
    if (node.kind === "call") return [...sure.finals(node.callee)].flatMap((final) => node.exits.get(final) ?? []);
    if (node.kind === "parallel")
      return [...selection(node).selected.keys()].flatMap((at) => node.lines[at]?.arrow ?? []);
    return all.arrows(node).filter(({ to }) => !holdsInterrupts(to));
  };
  return {
    reached: new Set([...all.reached].filter((node) => !holdsInterrupts(node))),
    arrows: (node) => [...own(node), ...interruptsAround(node).filter((one) => !isFailure(one))],
    finals: (protocol) => sure.finals(protocol),
    selection,
  };
}
