import type { Agent, AgentSettings } from "./agent/agent.js";
import { openAgent } from "./agent/live-agent.js";
import { memoryNetwork } from "./transports/memory.js";
import type { Transport } from "./transports/transport.js";

export interface AgentOptions extends AgentSettings {
  /** By default, one network in memory that all such agents of this process share, in patient virtual time. */
  readonly transport?: Transport;
}

let shared: Transport | undefined;

export async function createAgent(options: AgentOptions): Promise<Agent> {
  const socket = await (options.transport ?? (shared ??= memoryNetwork({ patient: true }))).open(options.name);
  try {
    return openAgent(socket, options);
  } catch (error) {
    await socket.close();
    throw error;
  }
}
