export { memoryNetwork, type MemoryNetwork, type MemoryOptions } from "../transports/memory.js";
export type { Crash } from "./crash-plan.js";
export { driveRole, type Actor, type DriveOptions, type Driver } from "./drive-role.js";
export { RoleTestError } from "./failure.js";
export { testRole, type TestOptions, type TestRun } from "./test-role.js";
export type { TranscriptEvent } from "./transcript.js";
export type { Companion, PayloadContext, Payloads } from "./types.js";
