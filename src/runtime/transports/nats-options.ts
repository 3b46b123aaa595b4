import type { ConnectionOptions, TlsOptions } from "@nats-io/nats-core";

/** Those of Node's client, which are a page's with one more for TLS. A page's project has only nats-core's types. */
export type ClientOptions = Omit<ConnectionOptions, "tls"> & {
  tls?: (TlsOptions & { rejectUnauthorized?: boolean }) | null;
};

export interface NatsOptions {
  /**
   * One or more servers of a cluster, such as "nats://127.0.0.1:4222", or in a page "wss://nats.example". They tell the
   * client of the rest.
   */
  readonly servers: string | readonly string[];
  /** The start of every subject. Agents meet only under the same one. By default "psc". */
  readonly prefix?: string;
  /** Allows servers beyond loopback for an agent that has no key. Whoever may publish there can then pass as anyone. */
  readonly insecure?: boolean;
  /** Passed to the client's `connect`, for credentials, TLS and timing. */
  readonly connection?: Omit<ClientOptions, "servers" | "port">;
  /** Hears of trouble after an agent has connected, such as a refusal or a second agent of its name. By default the console does. */
  readonly onError?: (error: Error) => void;
}
