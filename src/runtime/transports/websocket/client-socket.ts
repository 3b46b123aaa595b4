// A client's socket: one connection after another to the same agent.
import type { Timer } from "../../clock.js";
import { fillRandom, randomId } from "../../entropy.js";
import type { Address, Connections, ConnectionWatcher, Receive, Socket } from "../../link/socket.js";
import { SystemClock } from "../system-clock.js";
import { ClientConnection, type ConnectionSettings } from "./client-connection.js";
import { Close } from "./protocol.js";

/** `replaced` is for good: another connection has taken the agent's name. */
export type WebSocketStatus = "connected" | "reconnecting" | "replaced";

export interface ClientSettings extends ConnectionSettings {
  readonly name: string;
  readonly keys: boolean;
  readonly isElsewhere: ((name: string) => boolean) | undefined;
  readonly onStatus: ((status: WebSocketStatus, error?: Error) => unknown) | undefined;
}

/** The pause between attempts is this part of the time so far, within these milliseconds. */
const PAUSE = 1 / 4;
const LEAST_PAUSE = 100;
const LONGEST_PAUSE = 10_000;
/** A connection that lasts less than this counts as a failed attempt. */
const STEADY = 1000;

export class ClientSocket implements Socket {
  readonly address: Address;
  readonly clock = new SystemClock();
  readonly connections: Connections & { server?: Address } = {
    nameAt: (address) => address,
    isOpen: () => this.connection?.isOpen ?? false,
    watch: (watcher) => this.watch(watcher),
  };
  private readonly session = randomId().replaceAll("-", "");
  private connection: ClientConnection | undefined;
  private receive: Receive | undefined;
  private watcher: ConnectionWatcher | undefined;
  private failingSince = 0;
  private retry: Timer | undefined;
  private replaced: Error | undefined;

  constructor(private readonly settings: ClientSettings) {
    this.address = settings.name;
  }

  private get server(): string | undefined {
    return this.connections.server;
  }

  /** Settles with the first connection. */
  start(): Promise<void> {
    return new Promise((resolve, reject) => this.connect(resolve, reject));
  }

  random(bytes: Uint8Array): void {
    fillRandom(bytes);
  }

  resolve(name: string): Address {
    if (name === this.server) return name;
    throw new Error(`a WebSocket reaches only its server, which is ${JSON.stringify(this.server)}`);
  }

  send(datagram: Uint8Array, to: Address): void {
    const { replaced } = this;
    if (replaced) this.clock.soon(() => this.watcher?.lost(to, "replaced", replaced.message));
    else this.connection?.send(datagram);
  }

  listen(receive: Receive): void {
    this.receive = receive;
  }

  async close(): Promise<void> {
    this.retry?.cancel();
    await this.connection?.close();
  }

  /** All the agent's transports are open by now. A server gives its own name, and must not pass as a peer on another. */
  private watch(watcher: ConnectionWatcher): void {
    const { server = "", settings } = this;
    if (settings.isElsewhere?.(server))
      throw new Error(`a WebSocket server calls itself ${JSON.stringify(server)}, which another transport lists too`);
    this.watcher = watcher;
  }

  private connect(onOpen?: () => void, onFailure?: (error: Error) => void): void {
    const { name, keys } = this.settings;
    const introduction = { name, session: this.session, keys, again: this.server !== undefined };
    let openedAt: number | undefined;
    this.connection = new ClientConnection(this.settings, introduction, this.server, this.clock, {
      opened: (server) => {
        openedAt = this.clock.now();
        this.connections.server = server;
        this.tell("connected");
        this.watcher?.connected(server);
        onOpen?.();
      },
      datagram: (bytes) => this.receive?.(bytes, this.server ?? ""),
      ended: (error, code) => {
        if (this.server === undefined) return onFailure?.(error);
        if (code === Close.replaced) {
          this.tell("replaced", (this.replaced = error));
          return this.watcher?.lost(this.server, "replaced", error.message);
        }
        this.tell("reconnecting", error);
        this.reconnect(openedAt);
        this.watcher?.disconnected(this.server, error.message);
      },
    });
  }

  private reconnect(openedAt: number | undefined): void {
    const now = this.clock.now();
    const wasSteady = openedAt !== undefined && now - openedAt > STEADY;
    if (wasSteady || this.failingSince === 0) this.failingSince = now;
    // With no timer, which in a tab in the background could take a minute.
    if (wasSteady) return this.connect();
    const pause = Math.min(Math.max(PAUSE * (now - this.failingSince), LEAST_PAUSE), LONGEST_PAUSE);
    // At random, so that the pages of a server that has restarted do not all come at once.
    this.retry = this.clock.after(pause * (1 - Math.random() / 2), () => this.connect());
  }

  private tell(status: WebSocketStatus, error?: Error): void {
    const { onStatus, name } = this.settings;
    // Later, so that nothing that the listener does or throws lands inside the transport.
    Promise.resolve()
      .then(() => onStatus?.(status, error))
      .catch((thrown: unknown) => console.error(`The onStatus of ${name} threw.`, thrown));
  }
}
