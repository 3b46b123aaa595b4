export { memoryNetwork, type MemoryNetwork, type MemoryOptions } from "../transports/memory.js";
