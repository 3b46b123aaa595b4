// The hub of a tender, which records each bid in `data` and counts what it writes.
import { EventEmitter, once } from "node:events";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { createAgent, udp, type Store } from "psc-lang/runtime";
import { sqlite } from "psc-lang/sqlite";
import type { StoreSource } from "../../src/runtime/store/store.js";
import { Tender } from "./generated/orders.js";
import { offer } from "./remote.js";

export type HubCommands = typeof commands;

const written = { records: 0, commits: 0 };
const progress = new EventEmitter();
let bids = 0;

const hub = Tender.Hub({
  init: () => ({ bids: [] as { member: string; cents: number }[] }),
  invite: ({ send }) => send.invite({ item: "blue-widget-4711" }),
  on: {
    bid: ({ data, from, payload }) => {
      bids = data.bids.push({ member: from, cents: payload.cents });
      progress.emit("bid");
    },
  },
});

function counted(store: Store): StoreSource {
  return {
    async open(agent) {
      const open = await (store as StoreSource).open(agent);
      const commit = open.commit.bind(open);
      open.commit = (batch) => {
        written.commits++;
        for (const { piece } of batch.rows) written.records += piece.length;
        for (const { record } of batch.peers) written.records += record?.length ?? 0;
        return commit(batch);
      };
      return open;
    },
  };
}

/** Linux counts here what is given to `write` and `pwrite`, and not datagrams. */
function bytesWritten(): number {
  return Number(/wchar: (\d+)/.exec(readFileSync("/proc/self/io", "utf8"))?.[1]);
}

/** Resolves once the store has had no commit for that many milliseconds. */
async function quiet(duration: number): Promise<void> {
  for (let seen = -1; seen !== written.commits; await sleep(duration)) seen = written.commits;
}

const commands = {
  async tender(file: string, peers: Record<string, string>) {
    const agent = await createAgent({ name: "hub", transport: udp({ peers }), store: counted(sqlite(file)) });
    const [before, Members] = [bytesWritten(), Object.keys(peers)];
    const { data } = await agent.start(hub, { roles: { Members } });
    if (data.bids.length !== Members.length) throw new Error(`the hub has recorded ${data.bids.length} bids`);
    await quiet(200);
    return { ...written, files: bytesWritten() - before };
  },
  /** Resolves once that many bids are in `data`, and saved. */
  async saved(count: number): Promise<void> {
    if (bids < count) await once(progress, "bid");
    await quiet(2);
  },
};
offer(commands);
