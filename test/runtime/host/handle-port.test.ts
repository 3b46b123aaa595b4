// What a store relies on: visits may come late or fail, and nothing is shown until it is announced.
import { expect, test, vi } from "vitest";
import { Purchase } from "../../../generated/purchase.js";
import type { Job } from "../../../src/runtime/host/agenda.js";
import { openHandle } from "../../../src/runtime/host/handles/open-handle.js";
import { Watcher, type Port } from "../../../src/runtime/host/handles/watcher.js";
import type { LiveConversation } from "../../../src/runtime/host/live-conversation.js";
import { outside } from "../../../src/runtime/index.js";
import { cast } from "./support.js";

async function watched() {
  const { agents, network } = await cast("b s");
  agents.s.serve(Purchase.Seller({ quote: ({ send }) => send.quote({ price: 3 }) }));
  const buyer = Purchase.Buyer({ Start: outside, Quoted: outside, Advised: outside });
  const { id } = await agents.b.begin(buyer, { roles: { Seller: "s", Advisor: "a" } });
  const conversation: LiveConversation = agents.b.storage.playing(id);
  const visits: Parameters<Port["visit"]>[] = [];
  const announced: Job[] = [];
  const watcher = (conversation.watcher = new Watcher(id, { visit: (...visit) => void visits.push(visit) }));
  conversation.announce = (job) => void announced.push(job);
  const load = async () => {
    for (const [task] of visits.splice(0)) task(conversation);
    await network.sleep(100);
  };
  const commit = async () => {
    for (const job of announced.splice(0)) job.run();
    await network.sleep(0);
  };
  const opening = openHandle(watcher, conversation.program);
  await load();
  await commit();
  const handle: any = await opening;
  return { handle, watcher, visits, load, commit };
}

test("nothing of a step is seen until its job runs", async () => {
  const { handle, load, commit } = await watched();
  const before = handle.snapshot();
  const heard = vi.fn();
  handle.subscribe(heard);
  void handle.events[Symbol.asyncIterator]().next().then(heard);
  void handle.send.request({ item: "tea" }).then(heard);
  await load();
  expect(handle.snapshot()).toBe(before);
  expect(heard).not.toHaveBeenCalled();
  await commit();
  expect(heard).toHaveBeenCalledTimes(3);
  expect(handle.moves).toContain("accept");

  heard.mockClear();
  handle.outcome.catch(heard);
  handle.abort();
  await load();
  expect(heard).not.toHaveBeenCalled();
  await commit();
  expect(handle.snapshot().status).toBe("abandoned");
});

test("a visit that fails rejects its send, and the next can succeed", async () => {
  const { handle, visits, load, commit } = await watched();
  const failed = handle.send.request({ item: "tea" });
  for (const [, fail] of visits.splice(0)) fail(new Error("the store is down"));
  await expect(failed).rejects.toThrow("the store is down");
  const sent = handle.send.request({ item: "tea" });
  await load();
  await commit();
  await sent;
});

test("a watcher is awaited while user code waits for it", async () => {
  const { handle, watcher, load, commit } = await watched();
  const changes: boolean[] = [];
  watcher.onAwaitedChange = () => changes.push(watcher.isAwaited);
  handle.subscribe(() => {})();
  void handle.events[Symbol.asyncIterator]().next();
  void handle.send.request({ item: "tea" });
  await load();
  await commit();
  expect(changes).toEqual([true, false, true, false]);
  const { outcome } = handle;
  const unsent = handle.send.accept();
  watcher.finish({ final: "Sold", finals: ["Sold"], data: undefined });
  expect(changes.slice(4)).toEqual([true, false]);
  await expect(unsent).rejects.toMatchObject({ reason: "ended" });
  expect((await outcome).final).toBe("Sold");
});
