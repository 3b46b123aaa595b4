// The one network in memory that all agents of a process share unless they are given another.
import { fillRandom } from "../entropy.js";
import type { Transport } from "./transport.js";

/** One promise for all, so that agents open in the order in which they were made. */
let loading: Promise<{ network: Transport }> | undefined;
let hasStores = false;

/** It draws the same ids in every run, until it has an agent with a store, which would know them from the last. */
export function defaultNetwork(withStore: boolean): Transport {
  hasStores ||= withStore;
  return {
    async open(name, options) {
      // A page that has a transport need not load this one.
      const { network } = await (loading ??= import("./shared-network.js"));
      const socket = await network.open(name, options);
      return { ...socket, random: (bytes) => (hasStores ? fillRandom(bytes) : socket.random(bytes)) };
    },
  };
}
