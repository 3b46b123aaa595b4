// One connection of a client, from its opening to its end.
import { textOf } from "../../abandonment.js";
import type { Clock, Timer } from "../../clock.js";
import { dial } from "./dial.js";
import type { Dialled, DialOptions } from "./dialling.js";
import { CHECKS_PER_SILENCE, CLOSING_TIME, fieldsOf, HEARTBEAT, type Introduction, OPENING_TIME } from "./protocol.js";

export interface ConnectionSettings extends DialOptions {
  readonly silence: number;
  readonly nextUrl: () => Promise<URL>;
}

export interface ConnectionEvents {
  /** The agent called `server` has accepted the introduction. */
  opened(server: string): void;
  datagram(bytes: Uint8Array): void;
  /** The last event, unless `close` has been called. `code` is that of the close frame. */
  ended(error: Error, code: number | undefined): void;
}

/** After so many checks with nothing heard it sends a heartbeat, and after so many it gives up. */
const ASK_AT = 2;
const GIVE_UP_AT = 4;

export class ClientConnection {
  isOpen = false;
  private socket: Dialled | undefined;
  private place = "the WebSocket server";
  private timer: Timer;
  private quietChecks = 0;
  private over = false;
  private onClosed: (() => void) | undefined;

  constructor(
    private readonly settings: ConnectionSettings,
    introduction: Introduction,
    /** The agent that has answered the earlier connections. */
    private readonly expected: string | undefined,
    private readonly clock: Clock,
    private readonly events: ConnectionEvents,
  ) {
    this.timer = clock.after(OPENING_TIME, () =>
      this.end(`it has not answered in ${OPENING_TIME / 1000} seconds; a proxy must pass WebSocket upgrades on`),
    );
    this.dial(introduction).catch((error: unknown) => this.end(textOf(error)));
  }

  send(datagram: Uint8Array): void {
    if (this.isOpen) this.socket?.send(datagram);
  }

  /** Gives what has been sent a moment to leave. */
  close(): Promise<void> {
    return new Promise((resolve) => {
      this.onClosed = resolve;
      if (this.over) return resolve();
      if (!this.isOpen) return this.end("");
      this.isOpen = false;
      this.timer.cancel();
      this.timer = this.clock.after(CLOSING_TIME, () => this.end(""));
      this.socket?.close();
    });
  }

  private async dial(introduction: Introduction): Promise<void> {
    const url = await this.settings.nextUrl();
    if (this.over) return;
    // Not its credentials or its query, which may hold secrets.
    this.place = url.origin + url.pathname;
    this.socket = dial(url, this.settings, {
      open: () => this.socket?.send(JSON.stringify(introduction)),
      frame: (data) => this.receive(data),
      close: (code, reason) => this.end(reason || `it ended with code ${code}`, code),
    });
  }

  private receive(data: string | Uint8Array): void {
    if (this.over || this.onClosed) return;
    this.quietChecks = 0;
    if (this.isOpen) {
      if (typeof data !== "string" && data.length > 0) this.events.datagram(data);
      return;
    }
    const { name } = fieldsOf(typeof data === "string" ? data : "");
    if (typeof name !== "string") return this.end("it is no psc agent");
    if (name !== (this.expected ?? name))
      return this.end(`the agent there is now ${JSON.stringify(name)}, not ${JSON.stringify(this.expected)}`);
    this.isOpen = true;
    this.checkLater();
    this.events.opened(name);
  }

  private checkLater(): void {
    this.timer.cancel();
    this.timer = this.clock.after(this.settings.silence / CHECKS_PER_SILENCE, () => this.check(), true);
  }

  private check(): void {
    if (++this.quietChecks >= GIVE_UP_AT) return this.end("the server has stopped answering");
    if (this.quietChecks === ASK_AT) this.send(HEARTBEAT);
    this.checkLater();
  }

  private end(reason: string, code?: number): void {
    if (this.over) return;
    const what = this.isOpen ? "lost the connection to" : "cannot connect to";
    this.over = true;
    this.isOpen = false;
    this.timer.cancel();
    this.socket?.drop();
    if (this.onClosed) this.onClosed();
    else this.events.ended(new Error(`${what} ${this.place}: ${reason}`), code);
  }
}
