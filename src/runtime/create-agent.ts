import type { Agent, AgentSettings } from "./host/agent.js";
import { survey } from "./store/survey.js";
import { openAgent } from "./agent/live-agent.js";
import type { AgentKey } from "./security/keys.js";
import { credentialsOf, type Roster } from "./security/roster.js";
import { SecureSocket } from "./security/secure-socket.js";
import type { Store } from "./store/store.js";
import { defaultNetwork } from "./transports/default-network.js";
import type { Socket, Transport } from "./transports/transport.js";

export interface AgentOptions extends AgentSettings {
  /** By default, one network in memory that all such agents of this process share, in patient virtual time. */
  readonly transport?: Transport;
  /** With a key and a roster, all traffic is encrypted, and only agents of the roster are heard. */
  readonly key?: AgentKey;
  readonly roster?: Roster;
  /** Keeps its conversations through a crash, a restart or a deploy. */
  readonly store?: Store;
}

export async function createAgent(options: AgentOptions): Promise<Agent> {
  const { name, key, roster } = options;
  const credentials = key === undefined && roster === undefined ? undefined : credentialsOf(name, key, roster);
  const transport = options.transport ?? defaultNetwork(options.store !== undefined);
  // It comes first, so that a second process of one agent is refused before any peer hears of it.
  const store = options.store === undefined ? undefined : await survey(options.store, name);
  let socket: Socket | undefined;
  try {
    socket = await transport.open(name, {
      encrypted: credentials !== undefined,
      addressOf: (peer) => credentials?.roster.get(peer)?.address,
    });
    return openAgent(credentials ? new SecureSocket(socket, credentials) : socket, options, {}, store);
  } catch (error) {
    await Promise.all([socket?.close(), store?.store.close()]);
    throw error;
  }
}
