/** Each agent's "host:port", by name. It is consulted whenever an address is needed, so it may change. */
export type Peers = Readonly<Record<string, string | undefined>> | ((name: string) => string | undefined);

export interface UdpOptions {
  /** The local address to bind to. By default 127.0.0.1; "::" takes both IPv6 and IPv4. */
  readonly host?: string;
  /** By default the port of this agent's address in the roster, or else 0, which is any free port. */
  readonly port?: number;
  /** An agent that is only called by others needs none. They take precedence over the roster. */
  readonly peers?: Peers;
  /** Allows a `host` beyond loopback without keys. Anyone who can reach it can then pass as any agent. */
  readonly insecure?: boolean;
}
