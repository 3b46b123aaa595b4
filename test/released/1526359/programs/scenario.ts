import type { Agent, AgentOptions } from "psc-lang/runtime";

export interface Tools {
  /** Adds a line to this agent's output. */
  readonly print: (...values: unknown[]) => void;
  readonly sleep: (milliseconds: number) => Promise<void>;
}

/** Agents on one network. Each can be run alone, against a recording of the others. */
export interface Scenario {
  /** What each agent does. One that is abandoned prints why. */
  readonly agents: Record<string, (agent: Agent, tools: Tools) => unknown>;
  /** The second from which the agents close, one after another. */
  readonly closes: number;
  readonly options?: Record<string, Partial<AgentOptions>>;
  /** Whether the agents use the files in keys/. */
  readonly keyed?: boolean;
  /** The second at which an agent is cut off. */
  readonly crashes?: Record<string, number>;
  /** The second at which an agent crashes, and another of its name starts, which does nothing. */
  readonly restarts?: Record<string, number>;
  /** Whether each agent's third and fifth full datagrams are lost. */
  readonly lossy?: boolean;
}
