// Which protocols `with notices` covers.
import type { Protocol } from "../joint/model.js";
import { withCallees } from "../joint/properties.js";
import { compareText } from "./order.js";

export const asks = ({ declaration }: Protocol): boolean => declaration.notices;

/** The protocols that have runs without notices, and those whose notices are sought: each with all that it calls. */
export function coverOf(protocols: readonly Protocol[]): { uncovered: Protocol[]; roots: Protocol[] } {
  const asking = protocols.filter(asks);
  const covered = new Set(withCallees(asking));
  const uncovered = new Set(protocols.filter((one) => !asks(one) && (one.startable || !covered.has(one))));
  const calledUncovered = new Set<Protocol>();
  for (const { nodes } of uncovered)
    for (const node of nodes)
      if (node.kind === "call") (asks(node.callee) ? calledUncovered : uncovered).add(node.callee);
  // A subprotocol that is only called with notices is judged in those calls.
  const called = new Set(withCallees(asking.filter(({ startable }) => startable)));
  const roots = asking.filter((one) => one.startable || calledUncovered.has(one) || !called.has(one));
  return { uncovered: [...uncovered], roots: roots.sort((a, b) => compareText(a.name, b.name)) };
}
