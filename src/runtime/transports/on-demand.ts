// Not on demand in Node, where a second chunk would stop Rollup from bundling a program into one file.
import { sharedNetwork } from "./shared-network.js";
import type { Transport } from "./transport.js";

export const loadSharedNetwork = (): Promise<Transport> => Promise.resolve(sharedNetwork());
