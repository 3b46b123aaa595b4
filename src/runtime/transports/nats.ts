// Datagrams as core NATS messages, on the subject PREFIX.RECIPIENT.SENDER. What NATS loses, the link repeats.
import type { Socket as TcpSocket } from "node:net";
import type { NatsConnection, NodeConnectionOptions } from "@nats-io/transport-node";
import { isName, MAX_NAME_BYTES } from "../link/switchboard.js";
import { checkPrefix, parseServer, TOKEN, tokenOf } from "./nats-address.js";
import { SystemClock } from "./system-clock.js";
import type { Address, Receive, Socket, Transport } from "./transport.js";

export interface NatsOptions {
  /** One or more servers of a cluster, such as "nats://127.0.0.1:4222". They tell the client of the rest. */
  readonly servers: string | readonly string[];
  /** The start of every subject. Agents meet only under the same one. By default "psc". */
  readonly prefix?: string;
  /** Allows servers beyond loopback for an agent that has no key. Whoever may publish there can then pass as anyone. */
  readonly insecure?: boolean;
  /** Passed to the client's `connect`, for credentials, TLS and timing. */
  readonly connection?: Omit<NodeConnectionOptions, "servers" | "port">;
}

/** The client's own defaults give up after ten tries, and take minutes to notice a dead server: far past `silence`. */
const PERSISTENT = { maxReconnectAttempts: -1, reconnectTimeWait: 500, pingInterval: 3000, timeout: 5000 };
const LAST_FLUSH = 1000;

/** Carries datagrams through a NATS server or cluster, with one connection for each agent. Needs Node. */
export function nats({ servers, prefix = "psc", insecure, connection }: NatsOptions): Transport {
  checkPrefix(prefix);
  const parsed = [servers ?? []].flat().map(parseServer);
  if (parsed.length === 0) throw new RangeError(`servers must name a NATS server, such as "nats://127.0.0.1:4222"`);
  const addresses = parsed.map(({ address }) => address);
  const implied = parsed.reduce((all, { options }) => ({ ...all, ...options }), {});
  return {
    async open(name, agent) {
      if (typeof name !== "string" || !isName(name))
        throw new RangeError(`a name must be text of 1 to ${MAX_NAME_BYTES} bytes`);
      if (!agent?.encrypted && insecure !== true && !parsed.every(({ local }) => local))
        throw new Error("beyond loopback, give createAgent a key and a roster, or give nats `insecure: true`");
      const { connect } = await client();
      let opened: NatsConnection | undefined;
      try {
        opened = await tidily(() =>
          connect({ name, ...PERSISTENT, ...implied, ...connection, servers: [...addresses] }),
        );
        const socket = new NatsSocket(opened, prefix, tokenOf(name));
        await socket.subscribe();
        return socket;
      } catch (cause) {
        await opened?.close();
        throw new Error(`cannot connect to NATS at ${addresses.join(" or ")}: ${reason(cause)}`, { cause });
      }
    },
  };
}

async function client(): Promise<typeof import("@nats-io/transport-node")> {
  try {
    return await import("@nats-io/transport-node");
  } catch (cause) {
    if (!(cause instanceof Error && "code" in cause && String(cause.code).endsWith("MODULE_NOT_FOUND"))) throw cause;
    throw new Error("NATS needs its client; run: npm install @nats-io/transport-node", { cause });
  }
}

/** When a port takes the call but never greets, the client times out and leaves its socket open, holding the process. */
async function tidily(connect: () => Promise<NatsConnection>): Promise<NatsConnection> {
  const dialled = process.getBuiltinModule("node:diagnostics_channel").channel("net.client.socket");
  const ours = new (process.getBuiltinModule("node:async_hooks").AsyncLocalStorage)<true>();
  const sockets: TcpSocket[] = [];
  const note = (message: unknown): void => {
    if (ours.getStore()) sockets.push((message as { socket: TcpSocket }).socket);
  };
  dialled.subscribe(note);
  try {
    return await ours.run(true, connect);
  } catch (error) {
    for (const socket of sockets) socket.destroy();
    throw error;
  } finally {
    dialled.unsubscribe(note);
    ours.disable();
  }
}

function reason(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error.name === "TimeoutError") return "no NATS server answered in time";
  if (error.name === "AuthorizationError") return "the server wants other credentials";
  if ("code" in error && error.code === "ENOTFOUND") return "there is no such host";
  return error.message === "connection refused" ? "no server is listening there" : error.message;
}

class NatsSocket implements Socket {
  readonly clock = new SystemClock();
  private receive: Receive | undefined;
  private closed: Promise<void> | undefined;

  constructor(
    private readonly connection: NatsConnection,
    private readonly prefix: string,
    readonly address: Address,
  ) {}

  /** Resolves once the server has the subscription. The client renews it whenever it reconnects. */
  async subscribe(): Promise<void> {
    const inbox = `${this.prefix}.${this.address}.`;
    let refusal: Error | undefined;
    this.connection.subscribe(`${inbox}*`, {
      callback: (error, message) => {
        if (error) return void (refusal = error);
        const from = message.subject.slice(inbox.length);
        if (TOKEN.test(from)) this.deliver(message.data, from);
      },
    });
    await this.connection.flush();
    if (refusal) throw refusal;
  }

  random(bytes: Uint8Array): void {
    process.getBuiltinModule("node:crypto").randomFillSync(bytes);
  }

  resolve(name: string): Address {
    return tokenOf(name);
  }

  send(datagram: Uint8Array, to: Address): void {
    if (this.closed) return;
    try {
      // The client keeps the bytes until it writes them.
      this.connection.publish(`${this.prefix}.${to}.${this.address}`, new Uint8Array(datagram));
    } catch {
      // The client has given up, as when its credentials expire. To the link that is loss, and in the end silence.
    }
  }

  listen(receive: Receive): void {
    this.receive = receive;
  }

  close(): Promise<void> {
    this.receive = undefined;
    return (this.closed ??= this.leave());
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
  }
}
