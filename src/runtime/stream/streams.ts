// All of one agent's streams: which one a package is for, which topics are served, and who is probed.
import { DEFAULT_WINDOW } from "../../machine/window.js";
import { Malformed, Reader } from "../bytes.js";
import type { Clock, Timer } from "../clock.js";
import { causeOfEnd, readCause, textOf, writeCause, type Cause } from "../abandonment.js";
import { readId, tagOf } from "../core/packages.js";
import { PROBES_PER_SILENCE } from "../link/link.js";
import type { Link, LinkEnd, LinkListener } from "../link/link.js";
import { checkWindow } from "../quantities.js";
import { onAbort } from "../signals.js";
import { begin, isStreamPackage, Kind } from "./packages.js";
import { StreamReceiver, type Announcement } from "./receiver.js";
import { StreamSender } from "./sender.js";
import type { IncomingStream, OutgoingStream, ReceiveOptions, StreamOptions } from "./stream.js";

const MAX_STREAMS_PER_PEER = 256;
const MAX_GROUP = 10_000;
const MAX_TOPIC = 1000;

export interface StreamHost {
  readonly name: string;
  readonly clock: Clock;
  readonly silence: number;
  link(peer: string): Link;
  newId(): string;
}

interface Subscription {
  readonly reader: (stream: IncomingStream) => unknown;
  readonly window: number;
}

export class Streams implements LinkListener {
  private readonly subscriptions = new Map<string, Subscription>();
  /** Both by tag. */
  private readonly senders = new Map<number, StreamSender>();
  private readonly receivers = new Map<Link, Map<number, StreamReceiver>>();
  private prober: Timer | undefined;

  constructor(private readonly host: StreamHost) {}

  open(topic: string, { to, signal }: StreamOptions): OutgoingStream {
    const { host } = this;
    checkTopic(topic);
    checkGroup(to, host.name);
    signal?.throwIfAborted();
    let id = host.newId();
    while (this.senders.has(tagOf(id))) id = host.newId();
    const abort = (): void => sender.abort(textOf(signal?.reason));
    const links = to.map((peer) => host.link(peer));
    const sender = new StreamSender(id, topic, host.name, links, () => {
      unsubscribe?.();
      this.senders.delete(sender.tag);
    });
    const unsubscribe = signal && onAbort(signal, abort);
    this.senders.set(sender.tag, sender);
    this.probeLater();
    return sender;
  }

  /** Gives the function that stops serving. */
  serve(topic: string, reader: Subscription["reader"], { window = DEFAULT_WINDOW }: ReceiveOptions = {}): () => void {
    checkTopic(topic);
    if (typeof reader !== "function") throw new TypeError("a stream's reader must be a function");
    checkWindow(window);
    if (this.subscriptions.has(topic))
      throw new Error(`${this.host.name} already serves the stream ${JSON.stringify(topic)}`);
    const subscription = { reader, window };
    this.subscriptions.set(topic, subscription);
    return () => {
      if (this.subscriptions.get(topic) === subscription) this.subscriptions.delete(topic);
    };
  }

  get counts(): { outgoing: number; incoming: number } {
    const incoming = [...this.receivers.values()].reduce((sum, { size }) => sum + size, 0);
    return { outgoing: this.senders.size, incoming };
  }

  close(): void {
    const cause: Cause = { reason: "closed", agent: this.host.name, detail: "" };
    this.subscriptions.clear();
    for (const sender of this.senders.values()) sender.abandon(cause);
    for (const receivers of this.receivers.values()) for (const receiver of receivers.values()) receiver.abandon(cause);
    this.prober?.cancel();
  }

  receive(link: Link, body: Reader): void {
    if (body.remaining < 7) return;
    const [kind, tag] = [body.byte(), body.u48()];
    const toSender = kind === Kind.ack || kind === Kind.refuse;
    const sender = toSender && this.senders.get(tag)?.members.has(link) ? this.senders.get(tag) : undefined;
    const receiver = toSender ? undefined : this.receivers.get(link)?.get(tag);
    try {
      if (kind === Kind.chunk || kind === Kind.end) receiver?.receive(body, kind === Kind.end);
      else if (kind === Kind.ack) sender?.acknowledge(link, body.uint(), body.uint());
      else if (kind === Kind.refuse) sender?.abandon(readCause(body, link.peer, this.host.name), link);
      else if (kind === Kind.abort) receiver?.lose(readCause(body, link.peer, this.host.name));
      else if (kind === Kind.open && !receiver) this.accept(link, tag, readAnnouncement(body, tag));
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
      (sender ?? receiver)?.abandon({ reason: "protocol", agent: link.peer, detail: error.message });
    }
  }

  end(link: Link, why: LinkEnd, undelivered: readonly Uint8Array[]): void {
    const cause = causeOfEnd(link, why);
    const unopened = unopenedIn(undelivered);
    for (const sender of this.senders.values()) {
      if (!sender.awaits(link)) continue;
      const packages = unopened.get(sender.tag);
      if (packages) sender.reopen(link, this.host.link(link.peer), packages);
      else sender.abandon(cause, link);
    }
    for (const receiver of this.receivers.get(link)?.values() ?? []) receiver.lose(cause);
  }

  needs(link: Link): boolean {
    return this.receivers.has(link) || [...this.senders.values()].some((sender) => sender.awaits(link));
  }

  private accept(link: Link, tag: number, announcement: Announcement): void {
    const { name } = this.host;
    const subscription = this.subscriptions.get(announcement.topic);
    const receivers = this.receivers.get(link) ?? new Map<number, StreamReceiver>();
    if (!subscription || receivers.size >= MAX_STREAMS_PER_PEER) {
      const detail = subscription
        ? `it takes at most ${MAX_STREAMS_PER_PEER} streams at once from one agent`
        : "it does not serve that topic";
      writeCause(begin(link, Kind.refuse, tag), { reason: "refused", agent: name, detail }, name, link.peer);
      return link.commit(false, tag);
    }
    const receiver = new StreamReceiver(announcement, link, this.host, subscription.window, () => {
      if (receivers.delete(tag) && receivers.size === 0) this.receivers.delete(link);
    });
    this.receivers.set(link, receivers.set(tag, receiver));
    this.probeLater();
    Promise.resolve<IncomingStream>(receiver)
      .then(subscription.reader)
      .catch((error: unknown) => receiver.threw(error));
  }

  private probeLater(): void {
    this.prober ??= this.host.clock.after(this.host.silence / PROBES_PER_SILENCE, () => this.probe(), true);
  }

  /** A probe needs no answer: if it cannot be delivered, the link ends. */
  private probe(): void {
    this.prober = undefined;
    const links = new Set(this.receivers.keys());
    for (const sender of this.senders.values())
      for (const link of sender.members.keys()) if (sender.awaits(link)) links.add(link);
    for (const link of links) {
      begin(link, Kind.probe, 0);
      link.commit(false, 0);
    }
    if (links.size > 0) this.probeLater();
  }
}

/** By tag, the packages of the streams whose first is among these. */
function unopenedIn(packages: readonly Uint8Array[]): Map<number, Uint8Array[]> {
  const unopened = new Map<number, Uint8Array[]>();
  for (const content of packages) {
    const reader = new Reader(content);
    if (!isStreamPackage(reader.peek())) continue;
    const [kind, tag] = [reader.byte(), reader.u48()];
    if (kind === Kind.open) unopened.set(tag, []);
    unopened.get(tag)?.push(content);
  }
  return unopened;
}

function readAnnouncement(body: Reader, tag: number): Announcement {
  const [id, topic] = [readId(body), body.string()];
  if (tagOf(id) !== tag) throw new Malformed("a stream's tag is not of its id");
  const to: string[] = [];
  const count = body.uint();
  if (count > MAX_GROUP) throw new Malformed("a stream has too many receivers");
  while (to.length < count) to.push(body.string());
  return { id, topic, to };
}

function checkTopic(topic: unknown): void {
  if (typeof topic !== "string" || topic.length > MAX_TOPIC || !topic.isWellFormed())
    throw new TypeError(`a stream's topic must be text of at most ${MAX_TOPIC} characters`);
}

function checkGroup(to: unknown, self: string): void {
  const names: readonly unknown[] = Array.isArray(to) ? to : [];
  if (names.length === 0 || names.length > MAX_GROUP || !names.every((name) => typeof name === "string" && name !== ""))
    throw new TypeError(`\`to\` must be a list of 1 to ${MAX_GROUP} agents' names`);
  const seen = new Set<unknown>();
  for (const name of names) {
    if (name === self) throw new RangeError(`${JSON.stringify(self)} cannot stream to itself`);
    if (seen.has(name)) throw new RangeError(`\`to\` names ${JSON.stringify(name)} twice`);
    seen.add(name);
  }
}
