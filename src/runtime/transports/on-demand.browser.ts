// A page that has a transport need not load the network in memory.
import type { Transport } from "./transport.js";

/** One promise for all, so that agents open in the order in which they were made. */
let loading: Promise<Transport> | undefined;

export const loadSharedNetwork = (): Promise<Transport> =>
  (loading ??= import("./shared-network.js").then(({ sharedNetwork }) => sharedNetwork()));
