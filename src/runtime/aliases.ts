// These share code with chunks that a page loads only on demand. If index.ts exported them straight from their files,
// esbuild would put that code in every page's first chunk, used or not.
import * as keys from "./security/keys.js";
import * as faults from "./transports/faults.js";
import * as memory from "./transports/memory.js";

export const generateKey = keys.generateKey;
export const withFaults = faults.withFaults;
export const memoryNetwork = memory.memoryNetwork;
