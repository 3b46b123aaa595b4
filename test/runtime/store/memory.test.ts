// What only the store in memory can do.
import { setImmediate as tick } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { seeded } from "../../../src/runtime/random.js";
import { MemoryStore } from "../../../src/runtime/store/memory.js";
import { batch, bytes, write } from "./support.js";

test.each([
  ["before its effect is lost", 1, undefined],
  ["after its effect is kept", 2, expect.objectContaining({ version: 1 })],
])("a commit that crashes %s, and is never answered", async (_, crashAt, expected) => {
  let left = Infinity;
  const delay = async () => {
    if (--left === 0) store.crash();
  };
  const store: MemoryStore = new MemoryStore({ random: seeded(1), delay });
  const open = await store.open("shop");
  left = crashAt;
  const settled = vi.fn();
  open.commit(batch(write(1, 1))).then(settled, settled);
  await tick();
  const again = await store.open("shop");
  open.commit(batch(write(2, 1))).then(settled, settled);
  open.close().then(settled, settled);
  await tick();
  expect(settled).not.toHaveBeenCalled();
  expect(await again.read([1, 2])).toEqual([expected, undefined]);
});

test("a fault comes before or after the effect, and claimed rows are not lost to one", async () => {
  const store = new MemoryStore({ random: seeded(1) });
  const failAt = (when: string) => (store.fault = (_, moment) => (moment === when ? new Error(when) : undefined));
  failAt("after");
  await expect(store.open("shop")).rejects.toThrow("after");
  store.fault = undefined;
  const open = await store.open("shop");
  const one = batch(write(1, 1, { deadline: 0, piece: bytes(1, 2, 3) }));
  failAt("before");
  await expect(open.commit(one)).rejects.toThrow("before");
  expect(store.bytesWritten).toBe(0);
  failAt("after");
  await expect(open.commit(one)).rejects.toThrow("after");
  expect(store.bytesWritten).toBe(3);
  await expect(open.claimDue(0, 1)).rejects.toThrow("after");
  store.fault = undefined;
  expect((await open.claimDue(0, 1)).rows).toMatchObject([{ tag: 1 }]);
  expect((await open.claimDue(0, 1)).rows).toEqual([]);
});

test("a snapshot rolls back, or wipes, and a seed gives the same id and salt", async () => {
  const store = new MemoryStore({ random: seeded(1) });
  const blank = store.snapshot();
  const open = await store.open("shop");
  expect(await new MemoryStore({ random: seeded(1) }).open("shop")).toMatchObject({ id: open.id, salt: open.salt });
  await open.commit(batch(write(1, 1)));
  const snapshot = store.snapshot();
  for (let i = 0; i < 2; i++) {
    await open.commit(batch(write(1, 2, { isPatch: true })));
    store.restore(snapshot);
    expect(await open.read([1])).toMatchObject([{ version: 1, pieces: [bytes(1)] }]);
  }
  store.crash();
  store.restore(blank);
  const wiped = await store.open("shop");
  expect([wiped.isNew, wiped.id === open.id]).toEqual([true, false]);
});
