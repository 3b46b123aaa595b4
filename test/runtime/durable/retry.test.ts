// Code that throws is tried again, and then parked.
import { describe, expect, test } from "vitest";
import {
  Ask,
  expectAllFinished,
  expectKeysToNameCalls,
  MINUTE,
  never,
  NO_STORE,
  order,
  serving,
  SHIPPED,
  SILENCE,
  starting,
  World,
  type Node,
} from "./support.js";

/** The shop's code of that name throws for as long as `broken` says, after it has changed the data. */
async function failing(world: World, what: string, broken: () => boolean, retry: unknown, options = {}) {
  const attempt = (result) => async (given) => {
    if (given?.data) given.data.attempts = (given.data.attempts ?? 0) + 1;
    if (broken()) throw new Error("no stock");
    return result(given);
  };
  const handlers = {
    init: { init: attempt(() => ({ log: [], attempts: 1 })) },
    "on order": { on: { order: attempt(() => {}) } },
    Ordered: { Ordered: attempt(({ send }) => send.charge()) },
    end: { end: attempt(() => {}) },
  };
  return order(world, { shop: handlers[what] }, { shop: options }, { shop: { retry } });
}

async function request(node: Node, given) {
  return node.store.inspect().request((await node.rows())[0]!.tag, given);
}

const timesOf = (world: World, what: string) =>
  world.calls.filter((call) => call.agent === "shop" && call.what === what).map(({ time }) => time);

describe.each(["init", "on order", "Ordered", "end"])("`%s`", (what) => {
  test("is tried again with back-off, with the same key and the data as it was", async () => {
    const world = new World();
    let failures = 4;
    const { shop } = await failing(world, what, () => failures-- > 0, { delay: 100, maxDelay: 300 });
    expect(await world.outcomes()).toEqual(SHIPPED);
    const times = timesOf(world, what);
    expect(times.slice(1).map((time, index) => time - times[index]!)).toEqual([100, 200, 300, 300]);
    expect(shop.data).toMatchObject([{ attempts: 1 }]);
    expectKeysToNameCalls(world);
  });

  test("is parked, stays so over a restart, and goes on when an operator says so", async () => {
    const world = new World();
    let broken = true;
    const { shop } = await failing(world, what, () => broken, { attempts: 3 });
    await world.run(3 * SILENCE);
    expect(await shop.rows()).toMatchObject([
      { status: "open", awake: false, parked: { reason: "threw", detail: "no stock" } },
    ]);
    expect(shop.agent.stats().conversations).toMatchObject({ open: 1, parked: 1 });
    expect(world.logged).toEqual([expect.stringContaining("psc conversations retry")]);

    broken = false;
    await shop.restart();
    await world.run(3 * SILENCE);
    expect([timesOf(world, what).length, shop.agent.stats().conversations.parked]).toEqual([3, 1]);
    expect(world.events.filter(({ type }) => type === "parked")).toMatchObject([
      { reason: "threw", detail: "no stock" },
    ]);

    expect(await request(shop, { type: "retry" })).toBe(true);
    expect(await world.outcomes()).toEqual(SHIPPED);
    expect([shop.data, shop.agent.stats().conversations.parked]).toMatchObject([[{ attempts: 1 }], 0]);
    expectKeysToNameCalls(world);
    await expectAllFinished(world);
  });

  test("can be aborted while it is parked", async () => {
    const world = new World();
    const { shop } = await failing(world, what, () => true, { attempts: 1 });
    await world.run(SILENCE);
    expect(await request(shop, { type: "abort", reason: "give up" })).toBe(true);
    expect(await world.outcomes([shop])).toEqual({ shop: "aborted by shop" });
    expect(shop.agent.stats().conversations.parked).toBe(0);
    await expectAllFinished(world);
  });
});

test("a retry that fails has all its attempts again, and is parked again", async () => {
  const world = new World();
  const { shop } = await failing(world, "Ordered", () => true, { attempts: 2 });
  await world.run(SILENCE);
  await request(shop, { type: "retry" });
  await world.run(SILENCE);
  expect([timesOf(world, "Ordered").length, shop.agent.stats().conversations.parked, world.logged.length]).toEqual([
    4, 1, 2,
  ]);
});

test("`true` is six attempts, and with no store the last abandons", async () => {
  const world = new World();
  const { buyer } = await failing(world, "Ordered", () => true, true, NO_STORE);
  expect(await world.outcomes([buyer])).toEqual({ buyer: "handler by shop" });
  const times = timesOf(world, "Ordered");
  expect(times.map((time) => time - times[0]!)).toEqual([0, 250, 750, 1750, 3750, 7750]);
});

test("without `retry`, a throw abandons", async () => {
  const world = new World();
  const { buyer, shop } = await failing(world, "Ordered", () => true, undefined);
  expect(await world.outcomes([buyer, shop])).toEqual({ buyer: "handler by shop", shop: "handler by shop" });
  expect(timesOf(world, "Ordered")).toHaveLength(1);
});

test("a crash during the back-off runs the call again", async () => {
  const world = new World();
  const { shop } = await failing(world, "on order", () => shop.lives === 1, { delay: MINUTE });
  await world.run(SILENCE);
  await shop.restart();
  expect([await world.outcomes(), shop.data]).toMatchObject([SHIPPED, [{ attempts: 1 }]]);
});

test.each(["a", "b"])("a conversation that is parked at %s still takes its timers and packages", async (parked) => {
  const world = new World();
  const fail = () => Promise.reject(new Error("no"));
  const retry = { attempts: 1 };
  await world.add("b", serving(Ask.B(world.handlers({ Asked: parked === "b" ? fail : never })), { retry }));
  await world.add(
    "a",
    starting(Ask.A(world.handlers({ Start: "ask", sent: parked === "a" ? { ask: fail } : {} })), { B: "b" }, { retry }),
  );
  await world.run(SILENCE);
  expect(world.nodes[parked]!.agent.stats().conversations.parked).toBe(1);
  expect(await world.outcomes([world.nodes.b!], 2 * MINUTE)).toEqual({ b: "Expired: ask expire" });
  await world.run(SILENCE);
  // The handler's choice has lost, but an observer is still owed its event.
  expect(world.nodes[parked]!.agent.stats().conversations.parked).toBe(parked === "a" ? 1 : 0);
});

test("a parked conversation that a peer abandons is parked no more", async () => {
  const world = new World();
  const controller = new AbortController();
  const handlers = { shop: { on: { order: () => Promise.reject(new Error("no")) } } };
  const { buyer, shop } = await order(
    world,
    handlers,
    {},
    { shop: { retry: { attempts: 1 } }, buyer: { signal: controller.signal } },
  );
  await world.run(SILENCE);
  expect(shop.agent.stats().conversations.parked).toBe(1);
  controller.abort();
  expect(await world.outcomes([buyer, shop])).toEqual({ buyer: "aborted by buyer", shop: "aborted by buyer" });
  expect(shop.agent.stats().conversations.parked).toBe(0);
  await expectAllFinished(world);
});

test("many conversations that nobody serves are each reported, logged together once, and taken up when served", async () => {
  const world = new World();
  const b = await world.add("b", serving(Ask.B({ Asked: never })));
  const a = await world.add("a");
  for (let count = 0; count < 6; count++)
    a.tell(a.agent.start(Ask.A({ Start: ({ send }) => send.ask() }), { roles: { B: "b" } }));
  await world.run(SILENCE);
  b.program = () => {};
  await b.restart();
  await world.run(900);
  expect(b.agent.stats().conversations).toMatchObject({ open: 6, parked: 0 });
  await world.run(5 * SILENCE);
  expect(b.agent.stats().conversations).toMatchObject({ open: 6, parked: 6 });
  expect(world.events.filter(({ type }) => type === "parked")).toHaveLength(6);
  expect(world.logged).toEqual([
    expect.stringContaining("b has parked 6 conversations as Ask.B: the agent does not serve that role"),
  ]);
  b.agent.serve(Ask.B({ Asked: ({ send }) => send.answer() }));
  await expectAllFinished(world);
  expect([a.told, b.agent.stats().conversations.parked]).toEqual([Array(6).fill("Answered:"), 0]);
});

test("`onOutcome` is tried again too", async () => {
  const world = new World();
  const finals: string[] = [];
  const onOutcome = ({ final }) => {
    if (finals.push(final) < 3) throw new Error("the database is down");
  };
  await order(world, {}, {}, { shop: { retry: true, onOutcome } });
  await world.run(3 * SILENCE);
  expect([finals, world.logged]).toEqual([["Shipped", "Shipped", "Shipped"], []]);
});
