// The packages on their way. Between two agents they keep their order.
import type { Span } from "../../diagnostics/source.js";
import type { Transition } from "../../joint/model.js";
import type { Agents } from "../../joint/run/agents.js";

export interface Package {
  /**
   * `acceptance` tells a member under a deadline, or an interrupter, that its event has happened. `lost` is an event
   * that never arrives, as its sender fails, and `dismissal` tells such an agent that it is dropped, or never arrives.
   */
  readonly kind:
    | "event"
    | "acknowledgement"
    | "acceptance"
    | "drop"
    | "lost"
    | "dismissal"
    | "mark"
    | "join"
    | "welcome"
    | "request"
    | "stop"
    | "answer";
  readonly from: number;
  readonly to: number;
  /** The path of the thread that waits for it. A path begins with those of the threads around it, which wait too. */
  readonly blocks: string | undefined;
  readonly sight: string;
  /** The marks that its arrival sets. */
  readonly marks: bigint;
  /** Of an event: whether it passes the floor, and what its acknowledgement says if there is to be one. */
  readonly passes?: boolean;
  readonly reply?: string | undefined;
  /** Of a streamed event and its acknowledgements: the agents to whom its sender may go on, or none once it must wait. */
  readonly audience?: Agents | undefined;
  /** The keys of the entries that it is about, while they last. An event's are those that its recipient has to join. */
  readonly about?: readonly string[] | undefined;
  /** Of such an event: the keeper to ask, and whether it has arrived and waits for the welcome. */
  readonly joins?: number | undefined;
  readonly held?: boolean;
  /** Of an event that leaves or enters regions, and of its acknowledgement: the keys of the entries that it begins. */
  readonly enters?: readonly string[] | undefined;
  /** The marks that the keeper sends when it has this event. */
  readonly sequel?: readonly Package[] | undefined;
  /** What a request asks for. */
  readonly interrupt?: Transition;
  /** For runs only. */
  readonly message: string;
  readonly span: Span;
}

export type Network = readonly Package[];

const sameWay = (a: Package, b: Package): boolean => a.from === b.from && a.to === b.to;

export function isBetween({ from, to }: Package, a: number, b: number): boolean {
  return (from === a && to === b) || (from === b && to === a);
}

export function networkKey(network: Network): string {
  let key = "";
  for (const one of network) {
    const { kind, from, to, blocks, sight, marks, passes, reply, audience } = one;
    key += `|${kind} ${from}>${to} ${blocks} ${sight} ${marks} ${keyName(one)} ${passes} ${reply} ${audience}`;
    const { about, joins, held, enters, sequel } = one;
    if (about || enters || sequel)
      key += ` ${about?.join()} ${joins} ${held} ${enters?.join()} (${networkKey(sequel ?? [])})`;
  }
  return key;
}

/** A window holds too many sequences of names to keep apart those that no viewer sees. */
export function keyName({ audience, message }: Package): string {
  return audience === undefined ? message : "";
}

/** Without the acknowledgements for which nobody waits, and which whatever goes the same way next carries too. */
export function overtaken(network: Network, from: number, to: number): Network {
  return network.filter(
    (one) => one.from !== from || one.to !== to || one.kind !== "acknowledgement" || one.blocks !== undefined,
  );
}

export function posted(network: Network, added: Package): Network {
  return [...overtaken(network, added.from, added.to), added].sort((a, b) => a.from - b.from || a.to - b.to);
}

/** Those that can arrive next. */
export function heads(network: Network): Package[] {
  return network.filter((one, index) => index === 0 || !sameWay(one, network[index - 1] ?? one));
}

export function delivered(network: Network, arrival: Package): Network {
  const rest = network.filter((one) => one !== arrival);
  const { from, to, blocks, passes, reply, audience, enters, message, span } = arrival;
  if (reply === undefined) return rest;
  return posted(rest, {
    kind: "acknowledgement",
    from: to,
    to: from,
    blocks: passes ? undefined : blocks,
    sight: reply,
    marks: 0n,
    audience,
    enters,
    message,
    span,
  });
}

export function sightOf(network: Network, arrival: Package): string {
  const { kind, from, to, sight } = arrival;
  // An acknowledgement is numbered, so it shows how many events it leaves out, but not which of those have arrived.
  const left = network.filter((one) =>
    one.kind === "event"
      ? one.from === to && one.to === from
      : one.kind === "acknowledgement" && one !== arrival && sameWay(one, arrival),
  ).length;
  return `${kind} ${from} ${sight} ${kind === "acknowledgement" ? left : ""}`;
}

export function isBlocked(network: Network, path: string): boolean {
  return network.some(({ blocks }) => blocks !== undefined && path.startsWith(blocks));
}

/** Streamed events that have yet to be acknowledged. */
export interface Stream {
  readonly sender: number;
  readonly audience: Agents;
  /** How many, for the slowest recipient. */
  readonly inFlight: number;
}

/** Undefined unless all that the thread at `path` waits for is its own stream. */
export function streamAt(network: Network, path: string): Stream | undefined {
  let stream: Stream | undefined;
  const counts = new Map<number, number>();
  for (const { kind, from, to, blocks, audience } of network) {
    if (blocks === undefined || !path.startsWith(blocks)) continue;
    if (blocks !== path || !audience) return undefined;
    const [sender, recipient] = kind === "event" ? [from, to] : [to, from];
    const count = (counts.get(recipient) ?? 0) + 1;
    counts.set(recipient, count);
    stream = { sender, audience, inFlight: Math.max(count, stream?.inFlight ?? 0) };
  }
  return stream;
}

/** The thread's stream is over. If its last event passes the floor, the new holder waits for no acknowledgement. */
export function streamEnded(network: Network, path: string, passes: boolean): Network {
  return network.map((one) =>
    one.audience && one.blocks === path ? { ...one, audience: 0n, blocks: passes ? undefined : path } : one,
  );
}

/** What the threads within `path` waited for now holds up the one at `path`, or with no `heir` nothing. */
export function bequeathed(network: Network, path: string, heir: string | undefined): Network {
  return network.map((one) =>
    one.blocks?.startsWith(path) ? { ...one, blocks: heir, audience: one.audience && 0n } : one,
  );
}
