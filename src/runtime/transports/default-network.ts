// The one network in memory that all agents of a process share unless they are given another.
import { fillRandom } from "../entropy.js";
import { memoryNetwork } from "./memory.js";
import type { Transport } from "./transport.js";

let network: Transport | undefined;
let hasStores = false;

/** It draws the same ids in every run, until it has an agent with a store, which would know them from the last. */
export function defaultNetwork(withStore: boolean): Transport {
  const shared = (network ??= memoryNetwork({ patient: true }));
  hasStores ||= withStore;
  return {
    async open(name, options) {
      const socket = await shared.open(name, options);
      return { ...socket, random: (bytes) => (hasStores ? fillRandom(bytes) : socket.random(bytes)) };
    },
  };
}
