// The one network in memory that all agents of a process share unless they are given another.
import { fillRandom } from "../entropy.js";
import { loadSharedNetwork } from "./on-demand.js";
import type { Transport } from "./transport.js";

let hasStores = false;

/** It draws the same ids in every run, until it has an agent with a store, which would know them from the last. */
export function defaultNetwork(withStore: boolean): Transport {
  hasStores ||= withStore;
  return {
    async open(name, options) {
      const socket = await (await loadSharedNetwork()).open(name, options);
      return { ...socket, random: (bytes) => (hasStores ? fillRandom(bytes) : socket.random(bytes)) };
    },
  };
}
