// Datagrams as core NATS messages, on the subject PREFIX.RECIPIENT.SENDER. What NATS loses, the link repeats.
import type { NatsConnection, Status } from "@nats-io/nats-core";
import type { Timer } from "../clock.js";
import { fillRandom } from "../entropy.js";
import { TOKEN, tokenOf } from "./nats-address.js";
import type { Dialler } from "./nats-dialler.js";
import { type Problem, PROBLEMS, reason } from "./nats-errors.js";
import { Presence } from "./nats-presence.js";
import { Reporter } from "./reporter.js";
import { SystemClock } from "./system-clock.js";
import type { Address, Receive, Socket } from "./transport.js";

const LAST_FLUSH = 1000;
const RESUBSCRIBE_AFTER = 1000;
/** Agents that start at once on two servers, or while a cluster is split, miss each other's first question. */
const ASK_EVERY = 30_000;

interface Settings {
  readonly name: string;
  readonly prefix: string;
  readonly onError: ((error: Error) => void) | undefined;
}

export class NatsSocket implements Socket {
  readonly address: Address;
  readonly clock = new SystemClock();
  readonly resolvesAll = true;
  private readonly prefix: string;
  private readonly reporter: Reporter;
  private readonly presence: Presence;
  private receive: Receive | undefined;
  private nextAsk: Timer | undefined;
  private nextSubscribe: Timer | undefined;
  private closed: Promise<void> | undefined;

  constructor(
    private readonly connection: NatsConnection,
    private readonly dialler: Dialler,
    { name, prefix, onError }: Settings,
  ) {
    this.address = tokenOf(name);
    this.prefix = prefix;
    this.reporter = new Reporter(name, this.clock, onError);
    this.presence = new Presence(
      (text) => this.publish(text, this.address),
      () => this.report("duplicate", "both get every datagram; stop one, or give it another name or prefix"),
    );
  }

  /** Resolves once the server has the subscription. The client renews it whenever it reconnects. */
  async start(): Promise<void> {
    void this.watchStatus();
    let refusal: Error | undefined;
    let onRefusal = (error: Error): void => void (refusal = error);
    this.subscribe((error) => onRefusal(error));
    await this.connection.flush();
    if (refusal) throw refusal;
    onRefusal = this.subscribeLater;
    void this.connection.closed().then((error) => this.report("closed", error ?? "the connection was lost"));
  }

  random(bytes: Uint8Array): void {
    fillRandom(bytes);
  }

  resolve(name: string): Address {
    return tokenOf(name);
  }

  send(datagram: Uint8Array, to: Address): void {
    // The client keeps the bytes until it writes them.
    this.publish(new Uint8Array(datagram), to);
  }

  listen(receive: Receive): void {
    this.receive = receive;
  }

  close(): Promise<void> {
    this.receive = undefined;
    this.nextAsk?.cancel();
    this.nextSubscribe?.cancel();
    return (this.closed ??= this.leave());
  }

  private get live(): boolean {
    return !this.closed && !this.connection.isClosed();
  }

  private report(problem: Problem, cause: unknown): void {
    if (!this.closed) this.reporter.report(PROBLEMS[problem], reason(cause), cause);
  }

  private subjectTo(recipient: Address): string {
    return `${this.prefix}.${recipient}.${this.address}`;
  }

  private publish(payload: Uint8Array | string, to: Address): void {
    if (!this.live) return;
    try {
      this.connection.publish(this.subjectTo(to), payload);
    } catch (error) {
      this.report("publish", error);
    }
  }

  private subscribe(onRefusal: (error: Error) => void): void {
    if (!this.live) return;
    const inbox = `${this.prefix}.${this.address}.`;
    this.connection.subscribe(`${inbox}*`, {
      callback: (error, message) => {
        if (error) return onRefusal(error);
        const from = message.subject.slice(inbox.length);
        if (from === this.address && this.presence.take(message.data)) return;
        if (TOKEN.test(from)) this.deliver(message.data, from);
      },
    });
    this.askForDuplicates();
  }

  /** The client forgets a subscription that is refused, as when a server comes back with other permissions. */
  private readonly subscribeLater = (refusal: Error): void => {
    if (!this.live) return;
    this.report("subscribe", refusal);
    this.nextSubscribe = this.clock.after(RESUBSCRIBE_AFTER, () => this.subscribe(this.subscribeLater), true);
  };

  private readonly askForDuplicates = (): void => {
    if (!this.live) return;
    this.presence.ask();
    this.nextAsk?.cancel();
    this.nextAsk = this.clock.after(ASK_EVERY, this.askForDuplicates, true);
  };

  private async watchStatus(): Promise<void> {
    for await (const status of this.connection.status()) this.onStatus(status);
  }

  private onStatus(status: Status): void {
    if (status.type === "reconnect") this.askForDuplicates();
    else if (status.type === "staleConnection") this.dialler.disconnect();
    else if (status.type === "error") this.onServerError(status.error);
  }

  private onServerError(error: Error): void {
    if (!("operation" in error && "subject" in error)) this.report("server", error);
    // A refused subscription is told to its callback. An agent need not be allowed to publish to itself.
    else if (error.operation === "publish" && error.subject !== this.subjectTo(this.address))
      this.report("publish", error);
  }

  private deliver(datagram: Uint8Array, from: Address): void {
    try {
      this.receive?.(datagram, from);
    } catch (error) {
      // Thrown into the client, it would stop the connection's reader for good.
      queueMicrotask(() => {
        throw error;
      });
    }
  }

  /** The last acknowledgements should reach the server, but a dead server must not hold the agent. */
  private async leave(): Promise<void> {
    await new Promise<void>((resolve) => {
      const timer = this.clock.after(LAST_FLUSH, resolve);
      const flushed = (): void => (timer.cancel(), resolve());
      this.connection.flush().then(flushed, flushed);
    });
    await this.connection.close();
    this.dialler.close();
  }
}
