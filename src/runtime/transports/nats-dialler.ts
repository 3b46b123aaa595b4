// How Node reaches NATS: over TCP.
import type { Socket as TcpSocket } from "node:net";
import type { NatsConnection } from "@nats-io/transport-node";
import type { ClientOptions } from "./nats-options.js";

export const SERVER_FORMS = `"nats://host:4222" or "tls://host:4222"`;

/** What the client is given for a server, if it can reach one at that URL. */
export function targetOf({ protocol, hostname, port, pathname }: URL): { address: string; target: string } | undefined {
  const address = `${hostname}:${port || 4222}`;
  return /^(nats|tls):$/.test(protocol) && /^\/?$/.test(pathname) ? { address, target: address } : undefined;
}

type Client = typeof import("@nats-io/transport-node");

async function client(): Promise<Client> {
  try {
    return await import("@nats-io/transport-node");
  } catch (cause) {
    if (!(cause instanceof Error && "code" in cause && String(cause.code).endsWith("MODULE_NOT_FOUND"))) throw cause;
    throw new Error("NATS needs its client; run: npm install @nats-io/transport-node", { cause });
  }
}

interface Dialling {
  dial(server: unknown): Promise<void>;
}

/** The client has no public hook for its attempts to reconnect. A version that lacks this one keeps its own ways. */
function diallingOf(connection: object): Dialling | undefined {
  const { protocol } = connection as { protocol?: Partial<Dialling> };
  return typeof protocol?.dial === "function" ? (protocol as Dialling) : undefined;
}

const isConnected = (socket: TcpSocket): boolean => !socket.connecting && !socket.destroyed;

/**
 * Keeps track of the TCP sockets of one NATS connection. The client closes only a socket on which a server has greeted
 * it, and the others would hold the process.
 */
export class Dialler {
  private readonly ours = new (process.getBuiltinModule("node:async_hooks").AsyncLocalStorage)<true>();
  private sockets: TcpSocket[] = [];
  private closed = false;

  private constructor(private readonly client: Client) {}

  static async create(): Promise<Dialler> {
    return new Dialler(await client());
  }

  async connect(options: ClientOptions): Promise<NatsConnection> {
    const connection = await this.track(() => this.client.connect(options));
    const dialling = diallingOf(connection);
    if (dialling) {
      const dial = dialling.dial.bind(dialling);
      // Once closed, the client would still go on to a host's next address.
      dialling.dial = (server) => (this.closed ? Promise.reject(new Error("closed")) : this.track(() => dial(server)));
    }
    return connection;
  }

  /** Before it leaves a server that hangs, the client waits for its writes to drain, which they may never do. */
  disconnect(): void {
    for (const socket of this.sockets.filter(isConnected)) socket.destroy();
  }

  close(): void {
    this.closed = true;
    for (const socket of this.sockets.splice(0)) socket.destroy();
  }

  private async track<T>(attempt: () => Promise<T>): Promise<T> {
    const opened = process.getBuiltinModule("node:diagnostics_channel").channel("net.client.socket");
    opened.subscribe(this.note);
    try {
      return await this.ours.run(true, attempt);
    } finally {
      opened.unsubscribe(this.note);
      // While it is enabled, it slows every promise on Node 20.
      this.ours.disable();
    }
  }

  private readonly note = (message: unknown): void => {
    // The client opens no socket while it has one connected, so that would be an authenticator's own.
    if (!this.ours.getStore() || this.sockets.some(isConnected)) return;
    this.sockets = [...this.sockets.filter(({ destroyed }) => !destroyed), (message as { socket: TcpSocket }).socket];
  };
}
