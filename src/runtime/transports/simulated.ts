// Between index.ts and these: esbuild puts in a page's first chunk any file that index.ts names and a later chunk uses.
export { withFaults, type FaultOptions, type FaultyTransport } from "./faults.js";
export { memoryNetwork, type MemoryNetwork, type MemoryOptions } from "./memory.js";
