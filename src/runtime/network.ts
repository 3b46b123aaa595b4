// How an agent gets onto the network: its transports, under its keys if it has any.
import type { AgentKey } from "./security/keys.js";
import { credentialsOf, type Roster } from "./security/roster.js";
import { SecureSocket } from "./security/secure-socket.js";
import { defaultNetwork } from "./transports/default-network.js";
import type { Socket, Transport } from "./transports/transport.js";

export interface NetworkOptions {
  readonly name: string;
  /** By default, one network in memory that all such agents of this process share, in patient virtual time. */
  readonly transport?: Transport;
  /** With a key and a roster, all traffic is encrypted, and only agents of the roster are heard. */
  readonly key?: AgentKey;
  readonly roster?: Roster;
}

/** Checks the options, and gives the function that opens the agent's socket. */
export async function prepareNetwork(options: NetworkOptions, hasStore: boolean): Promise<() => Promise<Socket>> {
  const { name, key, roster } = options;
  const credentials = key === undefined && roster === undefined ? undefined : credentialsOf(name, key, roster);
  const transport = options.transport ?? defaultNetwork(hasStore);
  return async () => {
    const socket = await transport.open(name, {
      encrypted: credentials !== undefined,
      addressOf: (peer) => credentials?.roster.get(peer)?.address,
    });
    return credentials ? new SecureSocket(socket, credentials) : socket;
  };
}
