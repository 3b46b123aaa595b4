// Parts of a joint specification as an author would write them, for messages.
import type * as tree from "../syntax/tree.js";
import type { Act, EachNode, Event, Node, Pick, Test, Transition, Trigger } from "./model.js";
import { printSet, setKey, wordsOf } from "./sets.js";

export function printEvent(event: Event): string {
  const sender = event.anyOf ? `any ${event.sender.text} in ${printSet(event.anyOf)}` : event.sender.text;
  const acts = event.acts.flatMap((act, index) => printAct(act, event.acts[index - 1]));
  return `${sender} ${acts.join(" and ") || "sends a notice"}`;
}

function printAct(act: Act, previous: Act | undefined): string[] {
  if (act.kind === "decides") return [`decides ${act.word}`];
  if (act.kind === "pick") return act.addressed ? [] : [`picks ${printPick(act.pick)}`];
  const to = previous?.kind === "pick" && previous.addressed ? printPick(previous.pick) : printSet(act.to);
  return [`${act.message.name} to ${to}`];
}

export function printPick({ name, size, from }: Pick): string {
  if (!from) return `new ${name.text}`;
  return `${size === undefined ? `one ${name.text}` : `some ${name.text}[${size}..]`} in ${printSet(from)}`;
}

export function printTransition({ from, trigger, event }: Transition): string {
  return `${from.interrupts ? "interrupt " : ""}${trigger ? `${printTrigger(trigger)}: ` : ""}${printEvent(event)}`;
}

export function printTrigger(trigger: Trigger): string {
  if (trigger.kind === "after") return `after ${printDuration(trigger.timer.milliseconds)}`;
  if (trigger.kind === "failed") return `when failed(${printSet(trigger.agents)})`;
  return trigger.kind === "when" ? `when ${trigger.tests.map(printTest).join(" and ")}` : "otherwise";
}

export function printInvoke(invoke: tree.Invoke): string {
  return `${invoke.protocol.text}(${invoke.arguments.map(printSet).join(", ")})`;
}

export function printEach({ member, group, hub }: EachNode): string {
  return `each ${member} in ${printSet(group)} with ${hub}`;
}

export function printTest({ left, operator, right }: Test): string {
  return `${printAmount(left)} ${operator} ${printAmount(right)}`;
}

function printAmount({ times, of }: tree.Amount): string {
  if (!of) return String(times);
  return `${times === 1 ? "" : `${times} * `}count(${printSet(of)})`;
}

const units = [
  ["h", 3_600_000],
  ["m", 60_000],
  ["s", 1000],
] as const;

/** Fingerprints hash this text, so days stay in hours, as the first release wrote them. */
export function printDuration(milliseconds: number): string {
  const [unit, length] = units.find(([, size]) => milliseconds > 0 && milliseconds % size === 0) ?? ["ms", 1];
  return `${milliseconds / length}${unit}`;
}

/** A noun phrase for a node, such as "state `Quoted`". */
export function describeNode(node: Node): string {
  if (node.kind === "final") return `final \`${node.name}\``;
  const state = `state \`${node.state?.name}\``;
  if (node.named || (node.kind === "choice" && node.interrupts)) return state;
  if (node.kind === "call") return `the call \`${printInvoke(node.invoke)}\` in ${state}`;
  if (node.kind === "end") return `the end of ${node.owner.kind === "each" ? "a dialogue" : "a call"} in ${state}`;
  const [only, other] = node.kind === "choice" ? node.transitions : [];
  return only && !other ? `the step before \`${printEvent(only.event)}\`` : `the dialogue in ${state}`;
}

/** "`a`, `b` and `c`", cut short if the list is long. */
export function printList(items: readonly string[], conjunction = "and"): string {
  const quoted = items.slice(0, 8).map((item) => `\`${item}\``);
  const last = items.length > quoted.length ? `${items.length - quoted.length} more` : quoted.pop();
  return quoted.length > 0 ? `${quoted.join(", ")} ${conjunction} ${last}` : (last ?? "");
}

/** "1 member", "2 members" */
export function printCount(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** The same text for events that the same agents may send. */
export function senderKey(event: Event): string {
  return event.anyOf ? `any ${setKey(event.anyOf)}` : event.sender.text;
}

const keys = new WeakMap<Event, string>();

/** The same text for events that differ only in the order of recipients and of acts that bind nothing. */
export function eventKey(event: Event): string {
  let key = keys.get(event);
  if (key !== undefined) return key;
  const picks: string[] = [];
  const others: string[] = [];
  // A name means one thing before a pick binds it and another after, so a send notes which binding it reads.
  const bindings = new Map<string, number>();
  for (const act of event.acts) {
    if (act.kind === "pick") {
      const { name, size, from } = act.pick;
      bindings.set(name.text, picks.push(from ? `${name.text}[${size ?? ""}] in ${setKey(from)}` : `new ${name.text}`));
    } else if (act.kind === "send") {
      const read = new Set(wordsOf(act.to).flatMap((word) => bindings.get(word.text) ?? []));
      others.push(`${act.message.name} to ${setKey(act.to)}@${[...read].sort((a, b) => a - b).join()}`);
    } else others.push(`decides ${act.word}`);
  }
  key = [event.sender.text, event.anyOf ? setKey(event.anyOf) : "", ...picks, ...others.sort()].join(";");
  keys.set(event, key);
  return key;
}
