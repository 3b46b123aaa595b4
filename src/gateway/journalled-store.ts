// An agent's SQLite store, with the gateway's journal in a file beside it.
import { sqlite } from "../runtime/store/sqlite/sqlite.js";
import type { OpenStore, StoreSource } from "../runtime/store/store.js";
import type { Limits } from "./limits.js";
import { StoredJournal } from "./stored-journal.js";

export class JournalledStore implements StoreSource {
  /** Once the store is open. */
  journal: StoredJournal | undefined = undefined;

  constructor(
    private readonly path: string,
    private readonly limits: Limits,
  ) {}

  /** The store's lock covers the journal too. */
  async open(agent: string): Promise<OpenStore> {
    const store = await (sqlite(this.path) as StoreSource).open(agent);
    try {
      const journal = (this.journal = await StoredJournal.open(this.path, store, this.limits));
      const commit = store.commit.bind(store);
      // An observer whose return is committed never runs again, so its event must be on disk before that.
      store.commit = async (batch) => (journal.flush(), commit(batch));
      return store;
    } catch (error) {
      await store.close();
      throw error;
    }
  }
}
