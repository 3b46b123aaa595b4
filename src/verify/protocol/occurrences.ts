// The events that can happen at a node, with their agents chosen.
import type { Act, ChoiceNode, Transition } from "../../joint/model.js";
import { senderKey } from "../../joint/print.js";
import type { StateBudget } from "../explicit/graph.js";
import { agentOf, agentsOf, listOf, only, passes, subsets, type Agents, type Names } from "./agents.js";

export interface Send {
  readonly act: Act & { readonly kind: "send" };
  readonly to: Agents;
  /** As they stand when the act is read. */
  readonly names: Names;
}

export interface Occurrence {
  readonly transition: Transition;
  readonly sender: number;
  readonly sends: readonly Send[];
  readonly picks: readonly (readonly [string, Agents])[];
  /** After the event. */
  readonly names: Names;
}

export function occurrences({ transitions }: ChoiceNode, names: Names, budget: StateBudget): Occurrence[] {
  const all = transitions.flatMap((transition) => {
    const { trigger, event } = transition;
    if (trigger?.kind === "when" && !trigger.tests.every((test) => passes(test, names))) return [];
    const senders = event.anyOf ? listOf(agentsOf(event.anyOf, names)) : [agentOf(event.sender.text, names)];
    return senders.flatMap((sender) => {
      const bound = event.anyOf ? new Map(names).set(event.sender.text, only(sender)) : names;
      const start: Occurrence = { transition, sender, sends: [], picks: [], names: bound };
      return event.acts.reduce((partial, act) => partial.flatMap((one) => extended(one, act, budget)), [start]);
    });
  });
  const guarded = new Set(all.filter(({ transition }) => transition.trigger?.kind === "when").map(senderOf));
  return all.filter((one) => one.transition.trigger?.kind !== "otherwise" || !guarded.has(senderOf(one)));
}

function senderOf({ transition }: Occurrence): string {
  return senderKey(transition.event);
}

function extended(occurrence: Occurrence, act: Act, budget: StateBudget): Occurrence[] {
  const { sender, sends, picks, names } = occurrence;
  if (act.kind === "decides") return [occurrence];
  const others = agentsOf(act.kind === "send" ? act.to : act.pick.from, names) & ~only(sender);
  if (act.kind === "send") return [{ ...occurrence, sends: [...sends, { act, to: others, names }] }];
  const { name, size } = act.pick;
  return Array.from(subsets(listOf(others), size ?? 1, size === undefined ? 1 : undefined), (picked) => {
    budget.spend(1 / 8);
    return { ...occurrence, picks: [...picks, [name.text, picked]], names: new Map(names).set(name.text, picked) };
  });
}
