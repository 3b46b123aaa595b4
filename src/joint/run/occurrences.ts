// The events that can happen at a node, with their agents chosen.
import type { Act, Notice, Pick, Transition } from "../model.js";
import {
  agentsOf,
  firstOf,
  includes,
  listOf,
  only,
  partition,
  passes,
  selections,
  unionOf,
  type Agents,
  type Names,
} from "./agents.js";

export interface Send {
  readonly act: Act & { readonly kind: "send" };
  readonly to: Agents;
  /** As they stand when the act is read. */
  readonly names: Names;
}

export interface SentNotice {
  readonly notice: Notice;
  /** Perhaps nobody. */
  readonly to: Agents;
}

export interface Occurrence {
  readonly transition: Transition;
  readonly sender: number;
  readonly sends: readonly Send[];
  readonly picks: readonly (readonly [string, Agents])[];
  readonly notices: readonly SentNotice[];
  /** By an `interrupt when failed(…)`, whose event may then give their names to others. */
  readonly dropped: Agents;
  /** After the event. */
  readonly names: Names;
}

/**
 * The sets of candidates to try for a pick. Any that the pick does not allow are passed over. For `new`, the
 * candidates are all whom no name holds, so only the picker can rule out those who have been in the run before.
 */
export type Picker = (pick: Pick, candidates: Agents, names: Names) => Iterable<Agents>;

/** Tries one of each set of picks that differ only in agents that neither the names nor `apart` tell apart. */
export function representatives(apart: readonly Agents[]): Picker {
  return ({ size, from }, candidates, names) =>
    from
      ? selections(partition(candidates, [...names.values(), ...apart]), size ?? 1, size === undefined ? 1 : undefined)
      : [firstOf(candidates, size ?? 1)];
}

/** Those who may send it, guards and picks aside. */
export function sendersOf({ event }: Transition, names: Names): Agents {
  return event.anyOf ? agentsOf(event.anyOf, names) : (names.get(event.sender.text) ?? 0n);
}

/** Those whom the transition drops, by the names before it: none unless it begins an `interrupt when failed(…)`. */
export function droppedBy({ trigger }: Transition, names: Names): Agents {
  return trigger?.kind === "failed" ? agentsOf(trigger.agents, names) : 0n;
}

/** Those who get a message, a notice, or both. */
export function recipientsOf({ sends, notices }: Occurrence): Agents {
  return unionOf([...sends, ...notices].map(({ to }) => to));
}

/** What one agent gets of an event: a message, notices, or both. */
export interface Delivery {
  readonly to: number;
  readonly send: Send | undefined;
  readonly notices: readonly Notice[];
}

export function deliveriesOf(occurrence: Occurrence): Delivery[] {
  const { sends, notices } = occurrence;
  const delivery = (to: number, send: Send | undefined): Delivery => ({
    to,
    send,
    notices: notices.flatMap((sent) => (includes(sent.to, to) ? [sent.notice] : [])),
  });
  const alone = recipientsOf(occurrence) & ~unionOf(sends.map(({ to }) => to));
  return [
    ...sends.flatMap((send) => listOf(send.to).map((to) => delivery(to, send))),
    ...listOf(alone).map((to) => delivery(to, undefined)),
  ];
}

export function isEnabled(transition: Transition, sender: number, names: Names): boolean {
  const [first] = occurrences(transition, sender, names, representatives([]));
  return first !== undefined;
}

/** None unless the transition is enabled with this agent as its sender. */
export function* occurrences(
  transition: Transition,
  sender: number,
  given: Names,
  picker: Picker,
): Iterable<Occurrence> {
  const { trigger, event, from } = transition;
  const self = only(sender);
  if ((sendersOf(transition, given) & self) === 0n) return;
  if (trigger?.kind === "when" && !trigger.tests.every((test) => passes(test, given))) return;
  const dropped = droppedBy(transition, given);
  if (trigger?.kind === "failed" && dropped === 0n) return;
  const prevails = (other: Transition): boolean => other.trigger?.kind === "when" && isEnabled(other, sender, given);
  if (trigger?.kind === "otherwise" && from.transitions.some(prevails)) return;

  function* completed(index: number, partial: Occurrence): Iterable<Occurrence> {
    const act = event.acts[index];
    const { sends, picks, names } = partial;
    if (!act) {
      const notices = transition.notices.map((notice) => ({ notice, to: (names.get(notice.to) ?? 0n) & ~self }));
      return yield { ...partial, notices };
    }
    if (act.kind === "decides") return yield* completed(index + 1, partial);
    const set = act.kind === "send" ? act.to : act.pick.from;
    const others = (set ? agentsOf(set, names) : ~unionOf([...given.values(), ...names.values()])) & ~self;
    if (act.kind === "send")
      return yield* completed(index + 1, { ...partial, sends: [...sends, { act, to: others, names }] });
    const { name, size } = act.pick;
    for (const picked of picker(act.pick, others, names)) {
      const { length } = listOf(picked);
      if ((picked & ~others) !== 0n || (size === undefined ? length !== 1 : length < size)) continue;
      const bound = new Map(names).set(name.text, picked);
      yield* completed(index + 1, { ...partial, picks: [...picks, [name.text, picked]], names: bound });
    }
  }
  const names = event.anyOf ? new Map(given).set(event.sender.text, self) : given;
  yield* completed(0, { transition, sender, sends: [], picks: [], notices: [], dropped, names });
}
