import { prepareStore } from "./agent/prepare-store.js";
import type { PreparedStore } from "./agent/storage.js";
import type { Store, StoreSource } from "./store/store.js";

function isSource(store: object): store is StoreSource {
  return typeof Reflect.get(Object(store), "open") === "function";
}

/** Opens the store that `createAgent` was given. */
export function openGivenStore(store: Store, agent: string): Promise<PreparedStore> {
  if (!isSource(store)) throw new TypeError('store must be a store, such as sqlite("agent.db")');
  return prepareStore(store, agent);
}
