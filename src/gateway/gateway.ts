// Plays one role for a program that speaks HTTP and JSON. The program chooses, and the agent keeps the protocol.
import { setTimeout as sleep } from "node:timers/promises";
import type { PlayedRole } from "../compiler/played-role.js";
import { UsageError } from "../compiler/usage-error.js";
import { textOf } from "../runtime/abandonment.js";
import { createAgent } from "../runtime/create-agent.js";
import type { Agent } from "../runtime/host/agent.js";
import type { NetworkOptions } from "../runtime/network.js";
import type { StoreSource } from "../runtime/store/store.js";
import { Conversations } from "./conversations.js";
import { LIMITS, type Limits } from "./limits.js";
import { openapiOf } from "./openapi.js";
import { routes } from "./routes.js";
import { HttpServer, type Place } from "./server.js";
import { JournalledStore } from "./journalled-store.js";

export interface GatewayOptions {
  readonly role: PlayedRole;
  readonly network: NetworkOptions;
  readonly listen: Place;
  readonly token?: string | undefined;
  /** The path of a SQLite file. */
  readonly store?: string | undefined;
  readonly limits?: Partial<Limits>;
  /** Hears of faults in the gateway and its store. */
  readonly onError: (error: unknown) => void;
}

export interface Gateway {
  readonly url: string;
  /** Where other agents reach it. */
  readonly address: string;
  readonly close: () => Promise<void>;
}

/** For how many milliseconds polls wait for the agent to close. */
const ABANDONING_TIME = 500;

export async function startGateway(options: GatewayOptions): Promise<Gateway> {
  const { role, network, token, onError } = options;
  const limits = { ...LIMITS, ...options.limits };
  // It comes first, so that no peer hears of a gateway whose port is taken.
  const server = await HttpServer.listen(options.listen, token, limits);
  let store: JournalledStore | undefined;
  let agent: Agent;
  let admit = (): boolean => false;
  try {
    store = options.store === undefined ? undefined : new JournalledStore(options.store, limits);
    agent = await createAgent({
      ...network,
      store: store as StoreSource | undefined,
      retention: limits.storedTime,
      maxConversations: limits.open,
      admit: () => admit(),
    });
  } catch (error) {
    await server.close();
    throw new UsageError(textOf(error));
  }
  const conversations = new Conversations(agent, role, limits, store?.journal);
  admit = () => conversations.hasRoom();

  const pruning = setInterval(
    () => {
      try {
        conversations.journal.prune();
      } catch (error) {
        onError(error);
      }
    },
    Math.min(limits.endedTime, limits.storedTime, 600_000) / 10,
  );
  let closed: Promise<void> | undefined;
  let document: Uint8Array | undefined;
  const openapi = (): Uint8Array => (document ??= Buffer.from(JSON.stringify(openapiOf(role, token !== undefined))));
  const isClosing = (): boolean => closed !== undefined;
  server.serve(routes({ conversations, openapi, access: server.access, limits, isClosing, onError }));

  async function close(): Promise<void> {
    clearInterval(pruning);
    const left = agent.close();
    // The polls should tell of what it abandons, and not wait for a peer that is silent.
    await Promise.race([left, sleep(ABANDONING_TIME, undefined, { ref: false })]);
    conversations.close();
    await Promise.all([server.close(), left]);
    store?.journal?.close();
  }
  return { url: server.url, address: agent.address, close: () => (closed ??= close()) };
}
