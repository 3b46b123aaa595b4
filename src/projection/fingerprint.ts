// What two agents compare to find out whether they run the same version of a protocol, or versions that may mix.
import type { Arrow, Message, Node, Protocol, Timer, Transition } from "../joint/model.js";
import { printInvoke } from "../joint/print.js";
import { regionsOf } from "../joint/regions.js";
import { setKey } from "../joint/sets.js";
import { moveKey, untimedKey } from "./offers.js";
import { TypeTexts } from "./type-fingerprint.js";

export type NameOf = (protocol: Protocol) => string;

/** What a digest covers of the parts in which mixable versions can differ. */
interface Details {
  key(transition: Transition): string;
  message(message: Message, protocol: Protocol): unknown;
  within(milliseconds: number | undefined): unknown;
  starts(timers: readonly Timer[]): unknown;
  timer?(timer: Timer): unknown;
  /** What follows the last node. */
  rest(): Iterable<unknown>;
}

/** Covers the protocol and all that it can call. Comments, layout, properties and the order of declarations do not count. */
export function fingerprint(start: Protocol, nameOf: NameOf): string {
  const types = new TypeTexts();
  return digest(start, nameOf, {
    key: moveKey,
    message: (message) => types.message(message),
    within: (milliseconds) => milliseconds,
    starts: ({ length }) => length,
    rest: () => types.declared(),
  });
}

export interface Outline {
  readonly digest: string;
  /** What each protocol sends. Both are in the order of their names. */
  readonly messages: readonly (readonly [protocol: string, messages: readonly Message[]])[];
}

/** The fingerprint without durations and payloads. Two versions mix if they share it, and their messages' types mix. */
export function outline(start: Protocol, nameOf: NameOf): Outline {
  const sent = new Map<string, Map<string, Message>>();
  const timers = new Map<Timer, number>();
  const started: (readonly Timer[])[] = [];
  const text = digest(start, nameOf, {
    key: untimedKey,
    message(message, protocol) {
      const name = nameOf(protocol);
      sent.set(name, (sent.get(name) ?? new Map<string, Message>()).set(message.name, message));
      return message.stream;
    },
    within: (milliseconds) => milliseconds !== undefined,
    // An arrow can start a timer whose transition has yet to be met.
    starts: (some) => started.push(some),
    timer: (timer) => timers.get(timer) ?? timers.set(timer, timers.size).size - 1,
    rest: () => started.map((some) => some.flatMap((timer) => timers.get(timer) ?? []).sort((a, b) => a - b)),
  });
  const messages = sorted([...sent]).map(([name, all]) => [name, sorted([...all]).map(([, one]) => one)] as const);
  return { digest: text, messages };
}

function digest(start: Protocol, nameOf: NameOf, details: Details): string {
  const hash = process.getBuiltinModule("node:crypto").createHash("sha256");
  const protocols = new Set([start]);
  for (const protocol of protocols) {
    // Nodes are numbered as a walk in a fixed order finds them.
    const numbers = new Map<Node, number>();
    const arrow = ({ to, starts, renews }: Arrow): unknown => [
      numbers.get(to) ?? numbers.set(to, numbers.size).size - 1,
      details.starts(starts),
      ...(renews ? [renews.number] : []),
    ];
    const regions = (node: Node): unknown[] =>
      regionsOf(node).map((region) => {
        const to = protocol.interrupts.get(region);
        return [region.number, region.keeper.text, to && arrow({ to, starts: [] })];
      });
    const move = ([key, transition]: readonly [string, Transition]): unknown => {
      const { event, trigger } = transition;
      const messages = event.acts.flatMap((act) =>
        act.kind === "send" ? [[act.message.name, act.message] as const] : [],
      );
      const payloads = sorted(messages).map(([, message]) => details.message(message, protocol));
      const timer = trigger?.kind === "after" && details.timer ? [details.timer(trigger.timer)] : [];
      return [key, payloads, arrow(transition), ...timer];
    };
    const describe = (node: Node): unknown => {
      switch (node.kind) {
        case "choice":
          return sorted(node.transitions.map((transition) => [details.key(transition), transition] as const)).map(move);
        case "call":
          protocols.add(node.callee);
          return [printInvoke(node.invoke), sorted([...node.exits]).map(([final, exit]) => [final, arrow(exit)])];
        case "each": {
          const { member, group, hub, within, dialogue, next } = node;
          return [member, setKey(group), hub, details.within(within), arrow(dialogue), arrow(next)];
        }
        case "parallel":
          return [
            node.branches.map((to) => arrow({ to, starts: [] })),
            node.lines.map((line) => [line.pattern, arrow(line.arrow)]),
          ];
        case "end":
          return [node.outcome];
        case "final":
          return node.name;
      }
    };
    const roles = protocol.roles.map(({ name, service, size, late }) => [
      name,
      service,
      size,
      ...(late ? ["late"] : []),
    ]);
    hash.update(JSON.stringify([nameOf(protocol), roles, arrow(protocol.entry)]));
    for (const node of numbers.keys()) hash.update(JSON.stringify([node.kind, describe(node), ...regions(node)]));
  }
  for (const part of details.rest()) hash.update(JSON.stringify(part));
  return hash.digest("hex").slice(0, 16);
}

function sorted<Entry extends readonly [string, unknown]>(entries: Entry[]): Entry[] {
  return entries.sort(([a], [b]) => (a < b ? -1 : Number(a > b)));
}
