// A page can make no store, so its bundle is spared the code of stored conversations.
import type { PreparedStore } from "./agent/storage.js";
import { needsNode } from "./needs-node.js";
import type { Store } from "./store/store.js";

export function openGivenStore(_store: Store, _agent: string): Promise<PreparedStore> {
  throw needsNode("a store", "leave it out, or run this agent on a server");
}
