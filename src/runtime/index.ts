// psc-lang/runtime: what a program that runs agents imports.
export type { Agent, JoinOptions, ServeOptions, Service, StartOptions } from "./agent/agent.js";
export type { Choice, Conversation, Outcome, Pass } from "./agent/handlers.js";
export type { Clock, Timer } from "./clock.js";
export { AbandonedError, type AbandonReason } from "./cps/abandonment.js";
export type { FloorRequest } from "./cps/player.js";
export { createAgent, type AgentOptions } from "./create-agent.js";
export { PayloadError } from "./payload/payload-error.js";
export { withFaults, type FaultOptions, type FaultyTransport } from "./transports/faults.js";
export { memoryNetwork, type MemoryNetwork, type MemoryOptions } from "./transports/memory.js";
export type { Socket, Transport } from "./transports/transport.js";
export { udp, type Peers, type UdpOptions } from "./transports/udp.js";
