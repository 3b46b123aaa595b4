// What a keeper and its members tell each other beside events: joins, requests, stops and marks. Only knowledge
// can depend on them, so a model with no viewer has none, and takes an interrupt in one step.
import type { Span } from "../../diagnostics/source.js";
import type { Transition } from "../../joint/model.js";
import { includes, listOf, only, unionOf, type Agents } from "../../joint/run/agents.js";
import { delivered, heads, posted, type Network, type Package } from "./network.js";
import { areRelated, around, failing, indexOf, type OpenEntry, type OpenEntries, type Stop } from "./open-entries.js";

/** The parts of a world that they change. */
export interface Exchange {
  network: Network;
  readonly entries: OpenEntries;
}

export function signal(kind: Package["kind"], from: number, to: number, span: Span, rest?: Partial<Package>): Package {
  return { kind, from, to, blocks: undefined, sight: "", marks: 0n, message: "", span, ...rest };
}

/** Those that can arrive next. A keeper ignores an agent once it has found that it has failed. */
export function arrivals(network: Network, entries: readonly OpenEntry[]): Package[] {
  const isIgnored = ({ from, to }: Package): boolean =>
    entries.some(({ keeper, stop }) => stop && keeper === to && includes(stop.dropping, from));
  return heads(network).filter((one) => one.kind !== "lost" && !one.held && !isIgnored(one));
}

/** Returns the marks of history that it sets. */
export function arrive(exchange: Exchange, arrival: Package): bigint {
  const { kind, from, to, joins, span, about = [] } = arrival;
  const { entries } = exchange;
  if (joins !== undefined) {
    const network = exchange.network.map((one) => (one === arrival ? { ...one, held: true } : one));
    exchange.network = posted(network, signal("join", to, joins, span));
    return 0n;
  }
  exchange.network = delivered(exchange.network, arrival);
  for (const mark of arrival.sequel ?? [])
    exchange.network = posted(exchange.network, { ...mark, blocks: arrival.blocks });
  if (kind === "join") welcome(exchange, from, to);
  if (kind === "welcome") {
    const held = heldBy(exchange.network, to);
    if (held) exchange.network = delivered(exchange.network, held);
  }
  for (const key of about) {
    if (kind === "stop" || kind === "welcome")
      changeStop(entries, key, ({ stopped }) => ({ stopped: stopped | only(to) }));
    const { interrupt } = arrival;
    if (interrupt)
      entries.change(key, (entry) => (mayStop(entries.open, entry) ? { stop: stopFor(entry, interrupt, 0n) } : {}));
  }
  return arrival.marks;
}

/** One that joins while the others are being stopped is welcomed as stopped. */
function welcome(exchange: Exchange, member: number, keeper: number): void {
  const { entries } = exchange;
  const held = heldBy(exchange.network, member);
  if (!held) return;
  const stopping = entries.open.filter(({ key, stop }) => stop && held.about?.includes(key)).map(({ key }) => key);
  for (const key of stopping) changeStop(entries, key, ({ told }) => ({ told: told | only(member) }));
  exchange.network = posted(
    exchange.network.map((one) => (one === held ? { ...one, about: [] } : one)),
    signal("welcome", keeper, member, held.span, {
      about: stopping,
      sight: `${stopping.length}`,
      marks: held.marks,
      message: held.message,
    }),
  );
}

function heldBy(network: Network, agent: number): Package | undefined {
  return network.find(({ held, to }) => held && to === agent);
}

/** The members of whom the keeper has yet to hear. */
function joining(network: Network, { key }: OpenEntry): Agents {
  return unionOf(
    network.flatMap(({ kind, to, about }) => (kind === "event" && about?.includes(key) ? [only(to)] : [])),
  );
}

/** Whether the keeper is free to begin, for anything but a failure. */
export function mayStop(entries: readonly OpenEntry[], entry: OpenEntry): boolean {
  return !entry.stop && !isOverruled(entries, entry);
}

/** Whether a region around it is being stopped. */
export function isOverruled(entries: readonly OpenEntry[], entry: OpenEntry): boolean {
  const chain = around(entries, entry.path);
  return chain.slice(0, chain.indexOf(entry)).some(({ stop }) => stop);
}

/** A failure takes the place of the interrupt for which members are being stopped. */
export function stopFor({ stop }: OpenEntry, interrupt: Transition, dropping: Agents): Stop {
  return { told: 0n, stopped: 0n, answered: 0n, ...stop, interrupt, dropping };
}

export function request({ key, keeper }: OpenEntry, sender: number, interrupt: Transition): Package {
  const { event } = interrupt;
  const message = event.acts.flatMap((act) => (act.kind === "send" ? [act.message.name] : [])).join();
  return signal("request", sender, keeper, event.span, {
    about: [key],
    interrupt,
    message,
    sight: `${indexOf(interrupt)}`,
  });
}

/** Sends the stops and the answers that are due. */
export function sendDue(exchange: Exchange): void {
  const { entries } = exchange;
  const failed = failing(entries.open);
  for (const entry of entries.open) {
    const { key, keeper, members, stop } = entry;
    if (!stop) continue;
    const { span } = stop.interrupt.event;
    const told = members & ~failed & ~stop.told & ~joining(exchange.network, entry);
    const sight = `${around(entries.open, entry.path).findIndex((one) => one.key === key)}`;
    for (const to of listOf(told))
      exchange.network = posted(exchange.network, signal("stop", keeper, to, span, { about: [key], sight }));
    const ready = listOf(stop.stopped & ~stop.answered & ~failed).filter(
      (member) => !isOwed(exchange.network, member, failed),
    );
    for (const from of ready)
      exchange.network = posted(exchange.network, signal("answer", from, keeper, span, { about: [key], sight }));
    changeStop(entries, key, () => ({ told: stop.told | told, answered: stop.answered | unionOf(ready.map(only)) }));
  }
}

/** Whether one of its events has yet to be acknowledged by an agent that has not failed. */
function isOwed(network: Network, agent: number, failed: Agents): boolean {
  return network.some(({ kind, from, to }) =>
    kind === "event" || kind === "lost"
      ? from === agent && !includes(failed, to)
      : (kind === "acknowledgement" || kind === "acceptance") && to === agent && !includes(failed, from),
  );
}

/** The members whose answers the keeper has yet to get. */
export function unanswered(network: Network, entry: OpenEntry, { answered }: Stop): Agents {
  const answers = network.filter(({ kind, about }) => kind === "answer" && about?.includes(entry.key));
  return (entry.members & ~answered & ~joining(network, entry)) | unionOf(answers.map(({ from }) => only(from)));
}

/** What they have sent, or been sent, and has not arrived never does. Nobody becomes a member by it. */
export function lose(exchange: Exchange, failed: Agents): void {
  const { entries, network } = exchange;
  const lost = network.filter(({ from, to }) => includes(failed, from) || includes(failed, to));
  for (const { key } of entries.open)
    entries.change(key, (entry) => ({ members: entry.members & ~joining(lost, entry) }));
  const isIdle = ({ kind, from }: Package): boolean => kind === "join" && heldBy(lost, from) !== undefined;
  exchange.network = network.filter((one) => !lost.includes(one) && !isIdle(one));
}

/** Packages speak no more of the regions that have ended, and the events that are on their way bring word of new ones. */
export function noteCrossings(exchange: Exchange, withKeys: boolean): void {
  const { ended, begun, hasCrossed } = exchange.entries;
  if (!hasCrossed) return;
  const isOpen = (key: string): boolean => !ended.some((entry) => entry.key === key);
  const isAffected = ({ kind, blocks }: Package, { path }: OpenEntry): boolean =>
    kind === "event" && areRelated(path, blocks);
  exchange.network = exchange.network.map((one) => {
    const entered = withKeys ? begun.filter((entry) => isAffected(one, entry)).map(({ key }) => key) : [];
    const crosses = one.enters !== undefined || [...ended, ...begun].some((entry) => isAffected(one, entry));
    const enters = crosses ? [...(one.enters ?? []).filter(isOpen), ...entered] : undefined;
    return { ...one, about: one.about?.filter(isOpen), enters };
  });
}

/** Whether the keeper, or an interrupter, has learnt that the region has begun. */
export function isAware(network: Network, { key, keeper }: OpenEntry, agent: number): boolean {
  return !network.some(
    ({ kind, from, to, enters }) =>
      enters?.includes(key) &&
      (kind === "event" ? to === agent || (from === agent && agent !== keeper) : to === agent && from === keeper),
  );
}

function changeStop(entries: OpenEntries, key: string, how: (stop: Stop) => Partial<Stop>): void {
  entries.change(key, ({ stop }) => ({ stop: stop && { ...stop, ...how(stop) } }));
}
