// What an agent may do at a position, as text that is equal wherever the choice is the same to it.
import type * as tree from "../syntax/tree.js";
import type { Transition } from "../joint/model.js";
import { eventKey, printTrigger } from "../joint/print.js";
import { setKey } from "../joint/sets.js";
import { withNotices } from "../machine/label.js";
import { ownMemberName, type Position, type Step } from "./position.js";
import { timerName } from "./timers.js";

/** An event of the agent, but for its interrupts, which the region offers and not the position. */
export function isMove({ kind, interrupt }: Step): boolean {
  return kind === "sends" && !interrupt;
}

export function sendsOf(position: Position): Step[] {
  return position.steps.filter(isMove);
}

/** It covers the notices, since a sender must know which ones to send. */
export function moveKey({ from, trigger, event, notices }: Transition): string {
  const key = withNotices(eventKey(event), notices);
  if (!trigger) return key;
  if (trigger.kind === "failed") return `when failed(${setKey(trigger.agents)}): ${key}`;
  const cause = trigger.kind === "after" ? timerName(from.protocol, trigger.timer) : printTrigger(trigger);
  return `${cause}: ${key}`;
}

/** As `moveKey`, but the same whatever the duration. */
export function untimedKey(transition: Transition): string {
  const { trigger, event, notices } = transition;
  return trigger?.kind === "after" ? `after: ${withNotices(eventKey(event), notices)}` : moveKey(transition);
}

/** Empty if the agent can only wait. */
export function offerKey(position: Position): string {
  if (!position.acts) return "";
  const { node } = position;
  const self = `${ownMemberName(position) ?? ""}/`;
  switch (node.kind) {
    case "choice": {
      const keys = sendsOf(position).flatMap(({ transition }) => (transition ? [moveKey(transition)] : []));
      return self + [...new Set(keys)].sort().join("\n");
    }
    case "call":
      return `${self}call ${position.callee?.name} ${argumentsKey(node.invoke)}`;
    case "each":
      return `each ${node.member} ${setKey(node.group)} ${node.within} ${node.intos.toSorted().join()}`;
    case "parallel":
      return `parallel ${node.branches.map(({ invoke }) => invoke.protocol.text + argumentsKey(invoke)).join()}`;
    case "end":
      // A branch may end in one of several finals, which only widens the view after the join.
      return node.owner.kind === "each" ? `into ${node.outcome ?? ""}` : "end";
    case "final":
      return "";
  }
}

function argumentsKey(invoke: tree.Invoke): string {
  return `(${invoke.arguments.map(setKey).join(";")})`;
}
