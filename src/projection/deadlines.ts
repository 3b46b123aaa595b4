// What an agent must know of other agents' deadlines, so as not to give up on a run that has only dropped a member.
import type { Node, Protocol } from "../joint/model.js";
import { entryOf, isUnseen, type Module, type Position } from "./position.js";

/** The sum of the deadlines of a protocol and of all that it can call, or undefined if there is none. */
export function totalOfDeadlines(protocol: Protocol): number | undefined {
  let total: number | undefined;
  const reached = new Set([protocol]);
  for (const { nodes } of reached) {
    for (const node of nodes) {
      if (node.kind === "call") reached.add(node.callee);
      else if (node.kind === "each" && node.within !== undefined) total = (total ?? 0) + node.within;
    }
  }
  return total;
}

/** Whether the agent is a member of an `each … within` here. */
export function missesDeadline({ node, steps, dropped }: Position): boolean {
  return node.kind === "each" && !dropped && steps.some(({ to, interrupt }) => to.dropped && !interrupt);
}

/** The positions from which another agent's `each … within` can begin unseen. A final counts if it does for any caller. */
export function positionsBeforeDeadlines(modules: readonly Module[]): Set<Position> {
  const timed = nodesWithDeadlines(new Set(modules.map(({ protocol }) => protocol)));
  const found = new Set<Position>();
  if (timed.size === 0) return found;
  for (const { positions } of modules)
    for (const position of positions)
      if (timed.has(position.node) && !position.leads && !position.callee) found.add(position);
  // A member's view begins inside its dialogue, although the member has yet to see anything of it.
  const inside = [...found].flatMap(({ steps }) => steps.filter(({ kind }) => kind === "dialogue"));
  for (const position of found) {
    for (const step of position.sources) {
      if (isUnseen(step)) found.add(step.from);
      if (step.via && !position.dropped) found.add(step.via);
    }
    if (position === entryOf(position.module)) for (const caller of position.module.callers) found.add(caller);
  }
  for (const { to } of inside) found.add(to);
  return found;
}

/** Each `each … within`, and the calls, dialogues and parallel calls that can hold one. */
function nodesWithDeadlines(protocols: ReadonlySet<Protocol>): Set<Node> {
  const calls = new Map<Protocol, Node[]>();
  const timed = new Set<Node>();
  for (const node of [...protocols].flatMap(({ nodes }) => nodes)) {
    if (node.kind === "each" && node.within !== undefined) timed.add(node);
    else if (node.kind === "call" && !calls.get(node.callee)?.push(node)) calls.set(node.callee, [node]);
  }
  for (const { owner, protocol } of timed) {
    if (owner) timed.add(owner);
    for (const call of calls.get(protocol) ?? []) timed.add(call);
    calls.delete(protocol);
  }
  return timed;
}
