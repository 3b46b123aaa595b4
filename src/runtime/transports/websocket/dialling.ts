// What a client needs of a WebSocket, be it that of `ws` or a browser's.

/** For Node alone: a page's browser settles both. */
export interface DialOptions {
  /** Sent with each request for a connection, such as `authorization`. */
  readonly headers?: Readonly<Record<string, string>> | undefined;
  /** The certificates to trust for `wss:`, as PEM, in place of Node's. */
  readonly ca?: string | Uint8Array | undefined;
}

export interface DialEvents {
  open(): void;
  frame(data: string | Uint8Array): void;
  /** Without a close frame, `reason` is whatever is known of the failure. */
  close(code: number, reason: string): void;
}

export interface Dialled {
  /** The caller may then reuse the bytes. */
  send(data: string | Uint8Array): void;
  /** Says that the agent has left. */
  close(): void;
  /** Gives the connection up, without saying so. */
  drop(): void;
}

export type Dial = (url: URL, options: DialOptions, events: DialEvents) => Dialled;
