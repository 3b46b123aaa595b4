// Regions among agents with stores. The agent that is killed has a real file.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { describe as shown, renderDetails, renderList } from "../../../src/cli/stored.js";
import { outside } from "../../../src/runtime/index.js";
import { sqlite } from "../../../src/runtime/sqlite.js";
import { inspectSqlite } from "../../../src/runtime/store/sqlite/inspect.js";
import { scale } from "../../scale.js";
import { scratch } from "../store/support.js";
import { DAY, gate, load, MINUTE, NO_STORE, serving, SILENCE, starting, World } from "./support.js";

const SPEC = `
message order; message cancel(why?: string); message late; message sorry; message release
protocol Order(Customer, Shop, Warehouse, Printer, Courier) {
  initial state Start { Customer order to Shop -> Fulfilling }
  state Fulfilling with Shop {
    interrupt Customer cancel to Shop -> Undoing
    interrupt after 72h: Shop late to Customer -> Undoing
    interrupt when failed(Warehouse): Shop sorry to Customer -> Lost
    initial state Packing { call Pack(Shop, Warehouse, Printer, Courier) { Packed -> Done } }
  }
  state Undoing { Shop release to Warehouse -> Undone }
  final Done, Undone, Lost
}
subprotocol Pack(Seller, Store, Press, Carrier) {
  message reserve; message label; message handOver(parcel?: string); message delivered
  initial state Start { Seller reserve to Store then Store label to Press then Store handOver to Carrier -> Shipping }
  state Shipping { Carrier delivered to Seller -> Packed }
  final Packed
}`;
const first = await load(SPEC);
const second = await load(SPEC.replaceAll(/\((why|parcel)\?/g, "(added?: string, $1?"));

const NAMES = ["courier", "printer", "warehouse", "shop", "customer"] as const;
const CAST = { Shop: "shop", Warehouse: "warehouse", Printer: "printer", Courier: "courier" };
const PATIENCE = 10 * MINUTE;

/** By default the courier never delivers, and the customer never cancels. The printer's part is soon over. */
function programsIn({ Order, Pack }: any, world: World, own: any) {
  const inPack = (role: string, handlers: object) => ({
    calls: {
      [`Pack.${role}`]: Pack[role](world.handlers({ init: ({ log }) => ({ log }), ...handlers })),
    },
  });
  const serves = (role: string, handlers: object) => serving(Order[role](world.handlers(handlers)), own.serving);
  const handOver = ({ send }) => send.handOver({ parcel: "box", added: "new" });
  const customer = Order.Customer(world.handlers({ Start: "order", Fulfilling: own.cancel ?? outside }));
  return {
    customer: Object.assign(starting(customer, CAST), { role: customer }),
    shop: serves("Shop", { Undoing: "release", ...own.shop, ...inPack("Seller", { Start: "reserve", ...own.seller }) }),
    warehouse: serves("Warehouse", inPack("Store", { label: "label", handOver, ...own.store })),
    printer: serves("Printer", inPack("Press", {})),
    courier: serves("Courier", inPack("Carrier", { Shipping: outside, ...own.carrier })),
  };
}

/** The agents of `files` have SQLite stores, and those of `unstored` none. */
async function order(own: any = {}, { files = "", unstored = "", version = {}, ...options }: any = {}) {
  const world = new World();
  const folder = files && scratch();
  for (const name of NAMES) {
    const store = files.includes(name) ? { store: sqlite(join(folder, name)) } : unstored.includes(name) && NO_STORE;
    const program = programsIn(version[name] ?? first, world, own)[name];
    await world.add(name, program, { patience: PATIENCE, ...options, ...store });
  }
  const rowOf = async (name: string) => {
    const store = await inspectSqlite(join(folder, name));
    return (await store.list().finally(() => store.close()))[0]!;
  };
  return { world, rowOf, ...(world.nodes as Record<(typeof NAMES)[number], World["nodes"][string]>) };
}

const cancelling = () => gate("cancel", { why: "too slow", added: "new" });
const PRINTED = "Done|Lost|Undone: label";
const undone = (by: string) => ({
  customer: `Undone: order ${by}`,
  shop: `Undone: order reserve ${by} release`,
  warehouse: "Undone: reserve label handOver release",
  printer: PRINTED,
  courier: "Lost|Undone: handOver",
});

async function expectNothingOpen(world: World) {
  await world.run(2 * SILENCE);
  for (const { name, agent, isUp } of Object.values(world.nodes))
    if (isUp) expect(agent.stats().conversations.open, name).toBe(0);
}

test.each(scale > 1 ? NAMES.filter((name) => name !== "printer") : ["shop"])(
  "%s is killed at each commit of a cancel that races a join",
  async (victim) => {
    let points = 0;
    for (let hit = true; hit; points += Number(hit)) {
      const cancel = cancelling();
      const { world } = await order({ cancel }, { files: victim });
      const node = world.nodes[victim]!;
      const racing = world.atPackage({ from: "warehouse", to: "courier", kind: "event" }, () => cancel.open());
      let commits = 0;
      const isNext = () => racing.hits > 0 && commits++ === Math.floor(points / 2);
      const point = node.atCommit(points % 2 ? "after" : "before", isNext, () => node.bounce());
      expect(await world.outcomes(), `point ${points}`).toEqual(undone("cancel"));
      hit = point.hits > 0;
    }
    expect(points).toBeGreaterThan(3);
  },
);

test("a proposal and a held event outlast restarts, into another version", async () => {
  const cancel = cancelling();
  const payloads: unknown[] = [];
  const note = ({ payload }) => void payloads.push(payload);
  const own = { cancel, shop: { on: { cancel: note } }, carrier: { on: { handOver: note } } };
  const version = { customer: second, warehouse: second };
  const { world, shop, courier, rowOf } = await order(own, { files: "shop courier", version });
  world.network.partition("courier", "shop");
  await world.run(100);
  cancel.open();
  await world.run(SILENCE);
  expect([await rowOf("courier"), payloads]).toMatchObject([{ waitingFor: ["shop"] }, []]);
  const row = await rowOf("shop");
  expect(row).toMatchObject({ waitingFor: ["warehouse"], regions: [{ name: "Fulfilling", stopping: true }] });
  expect(renderList([row])).toMatch(/Pack\.Seller: .* \(stopping\)/);

  // The shop had the proposal in the second version while it ran the first, and the other way round at the courier.
  shop.program = programsIn(second, world, own).shop;
  for (const node of [shop, courier]) await node.restart();
  world.network.heal();
  expect(await world.outcomes()).toEqual(undone("cancel"));
  expect(payloads).toEqual([{ parcel: "box" }, { why: "too slow", added: "new" }]);
  await expectNothingOpen(world);
});

test("a proposal and a held event of the agent's own version are read by the next", async () => {
  const cancel = cancelling();
  const payloads: unknown[] = [];
  const note = ({ payload }) => void payloads.push(payload);
  const own = { cancel, shop: { on: { cancel: note } }, carrier: { on: { handOver: note } } };
  const { world, shop, courier } = await order(own, { files: "shop courier" });
  world.network.partition("courier", "shop");
  await world.run(100);
  cancel.open();
  await world.run(100);
  for (const node of [shop, courier]) {
    node.program = programsIn(second, world, own)[node.name];
    await node.restart();
  }
  world.network.heal();
  expect(await world.outcomes()).toEqual(undone("cancel"));
  expect(payloads).toEqual([{ parcel: "box" }, { why: "too slow" }]);
});

describe("a guarded member with a store", () => {
  test("has not failed while it restarts, and an interrupt waits for it", async () => {
    const cancel = cancelling();
    const { world, warehouse, customer, shop } = await order({ cancel }, { files: "warehouse customer" });
    await world.run(SILENCE);
    await customer.restart(10 * SILENCE);
    warehouse.crash();
    cancel.open();
    await world.run(PATIENCE - MINUTE);
    expect(shop.told).toEqual([]);
    await warehouse.start();
    expect(await world.outcomes()).toEqual(undone("cancel"));
  });

  test("has failed once it is gone past its patience, and is told so when it is back", async () => {
    const dropped: unknown[] = [];
    const own = { shop: { dropped: ({ agent, reason }) => void dropped.push({ agent, reason }) } };
    const { world, warehouse, shop, customer, courier } = await order(own, { files: "shop warehouse" });
    await world.run(SILENCE);
    warehouse.crash();
    await shop.restart(MINUTE);
    expect(await world.outcomes([shop, customer, courier], 2 * PATIENCE)).toEqual({
      shop: "Lost: order reserve sorry",
      customer: "Lost: order sorry",
      courier: "Lost|Undone: handOver",
    });
    expect([dropped, world.now > PATIENCE]).toEqual([[{ agent: "warehouse", reason: "silent" }], true]);
    await warehouse.start();
    expect(await world.outcomes([warehouse])).toEqual({ warehouse: "silent by shop" });
    await expectNothingOpen(world);
  });
});

test("a guarded member without a store has failed after one silence, which wakes its keeper", async () => {
  const { world, warehouse, shop, rowOf } = await order({}, { files: "shop", unstored: "warehouse courier" });
  await world.run(SILENCE);
  expect(await rowOf("shop")).toMatchObject({ awake: false });
  warehouse.crash();
  expect(await world.outcomes([shop], 3 * SILENCE)).toEqual({ shop: "Lost: order reserve sorry" });
  await expectNothingOpen(world);
});

test("and again in the next order, though the keeper has given it up and keeps no record of it", async () => {
  const { world, warehouse, shop, customer } = await order({}, { unstored: "warehouse" });
  await world.run(SILENCE);
  warehouse.crash();
  await world.outcomes([shop, customer]);
  await world.run(4 * SILENCE);
  customer.tell(customer.agent.start((customer.program as any).role, { roles: CAST }));
  await world.until(() => shop.told.length === 2, 3 * SILENCE);
  expect(shop.told[1]).toBe("Lost: order reserve sorry");
});

test.each(["shop", "courier customer", "shop courier printer"])(
  "a cancel works with no store at %s",
  async (unstored) => {
    const cancel = cancelling();
    const { world, warehouse } = await order({ cancel }, { unstored });
    await world.run(SILENCE);
    warehouse.bounce(10 * SILENCE);
    cancel.open();
    expect(await world.outcomes()).toEqual(undone("cancel"));
    await expectNothingOpen(world);
  },
);

test("a region sleeps until its timer, and `end` has the data of the interrupted call", async () => {
  const ends: unknown[] = [];
  const seller = {
    sent: { reserve: ({ data }) => void (data.slot = 17) },
    end: ({ data, interrupted, final }) => void ends.push([data.slot, interrupted, final]),
  };
  const options = { files: "shop", patience: DAY, silence: 3 * 60 * MINUTE };
  const { world, shop, rowOf } = await order({ seller }, options);
  await world.run(DAY);
  const row = await rowOf("shop");
  expect(shown(row).regions).toEqual([{ name: "Fulfilling", stopping: false, deadline: shown(row).deadline }]);
  expect(renderDetails(row)).toMatch(/regions +Fulfilling \(until 2030-01-04T00:00:00/);
  await shop.restart(60 * MINUTE);
  await world.run(3 * DAY - world.now - MINUTE);
  expect([await rowOf("shop"), ends]).toMatchObject([{ awake: false, status: "open" }, []]);
  // Any wait has two probes in each patience, and each wakes both ends.
  for (const { name, batches } of Object.values(world.nodes))
    expect(batches.flatMap(({ rows }) => rows).length, name).toBeLessThan(40);
  expect(await world.outcomes(undefined, 2 * MINUTE)).toEqual(undone("late"));
  expect(ends).toEqual([[17, true, undefined]]);
});

describe("the choice of an interrupt outlasts a restart", () => {
  test("in a handler, which is asked again with the same key", async () => {
    const cancel = cancelling();
    const { world, customer } = await order({ cancel }, { files: "customer" });
    await world.run(SILENCE);
    await customer.restart();
    cancel.open();
    expect(await world.outcomes()).toEqual(undone("cancel"));
    const [key, ...repeats] = world.keys("customer", "Fulfilling");
    expect(repeats).toEqual([key]);
  });

  test("as a pass, which is not asked again", async () => {
    const { world, customer } = await order({ cancel: ({ pass }) => pass() }, { files: "customer" });
    await world.run(SILENCE);
    await customer.restart();
    await world.run(SILENCE);
    expect(world.keys("customer", "Fulfilling")).toHaveLength(1);
  });

  test("outside", async () => {
    const { world, customer, rowOf } = await order({}, { files: "customer" });
    await world.run(SILENCE);
    await customer.restart();
    expect(await rowOf("customer")).toMatchObject({ awake: false, outside: "Fulfilling" });
    const handle = await world.settle(customer.agent.attach((customer.program as any).role, { key: "k" }));
    await world.settle(handle.send.cancel({}));
    expect(await world.outcomes()).toEqual(undone("cancel"));
  });
});

test.each([
  ["a store", ""],
  ["no store", "printer"],
])("a mark that crosses the word of a member with %s that its part is over spoils nothing", async (_, unstored) => {
  const { world, shop } = await order(
    { carrier: { Shipping: "delivered" } },
    { files: "shop", unstored, retention: 0 },
  );
  // The first package asks to join, and the second says that the part is over.
  let isCut = true;
  world.taps.push(
    (seen, from, to) => !(isCut && from === "printer" && to === "shop" && seen.some(({ number }) => number > 1)),
  );
  await world.until(() => world.seen({ from: "shop", to: "printer", kind: "event" }).length);
  await shop.restart();
  isCut = false;
  expect(await world.outcomes()).toMatchObject({ shop: "Done: order reserve delivered", printer: PRINTED });
  await expectNothingOpen(world);
});

describe("a join is the first package between two agents", () => {
  const relay = load(`protocol P(K, A, B, C) {
    message ask; message pass; message answer; message sorry
    initial state Asking {
      interrupt when failed({A, B}): K sorry to C -> Waiting
      K ask to A then A pass to B then B answer to K -> Done
    }
    state Waiting { C answer to K -> Done }
    final Done
  }`);
  async function cast(options: object) {
    const [{ P }, world] = [await relay, new World()];
    await world.add("a", serving(P.A(world.handlers({ pass: "pass" }))), options);
    const b = await world.add("b", serving(P.B(world.handlers({ answer: "answer" }))), options);
    await world.add("c", serving(P.C({ Waiting: outside })), options);
    const opening = starting(P.K(world.handlers({ Asking: "ask" })), { A: "a", B: "b", C: "c" });
    return { world, b, k: await world.add("k", opening, options) };
  }

  test("and goes again if its link led to an earlier life of the keeper", async () => {
    const { world, k } = await cast(NO_STORE);
    await world.outcomes([k]);
    await world.run(100);
    await k.restart();
    await world.until(() => k.told.length === 2);
    expect(k.told).toEqual(["Done: ask answer", "Done: ask answer"]);
  });

  test("and is refused if its sender was dropped before it had heard of the conversation", async () => {
    const { world, b, k } = await cast({});
    k.options.patience = 2 * SILENCE;
    await k.restart(0);
    world.network.partition("a", "b");
    await world.run(100);
    world.network.partition("a", "k");
    await world.until(() => world.seen({ from: "b", to: "k", kind: "receipt" }).length);
    world.network.heal();
    world.network.partition("a", "k");
    await world.until(() => world.seen({ from: "b", to: "k", kind: "request" }).length);
    await world.run(SILENCE);
    expect([b.agent.stats().conversations.open, world.keys("b", "init")]).toEqual([0, []]);
  });
});

describe("a handle can fill in the interrupt for a failure", () => {
  const loading = load(`protocol P(K, A, B) {
    message go; message more; message sorry(why: string); message cancel
    initial state Start { K go to {A, B} -> Working }
    state Working {
      interrupt when failed(A): K sorry to B -> Lost
      interrupt K cancel to B -> Lost
      K more to A then K sorry to {A, B} -> Done
    }
    final Done, Lost
  }`);
  async function failing(Working: unknown, options: object = NO_STORE) {
    const [{ P }, world] = [await loading, new World()];
    const a = await world.add("a", serving(P.A({})), options);
    await world.add("b", serving(P.B({})));
    const { agent } = await world.add("k");
    const role = P.K({ Start: ({ send }) => send.go(), Working, Working$interrupt: outside, sorry: outside });
    const handle = await world.settle(agent.begin(role, { roles: { A: "a", B: "b" } }));
    await world.run(100);
    a.crash();
    await world.run(3 * SILENCE);
    return { world, handle };
  }

  test("behind its own move that the stop has halted", async () => {
    const { world, handle } = await failing(outside);
    const sends = Promise.allSettled([handle.send.more(), handle.send.sorry({ why: "gone" })]);
    expect(await world.settle(sends)).toMatchObject([{ reason: { reason: "lost" } }, { status: "fulfilled" }]);
  });

  test("after its cancel has lost to the failure, which has woken the conversation", async () => {
    const { world, handle } = await failing(outside, { patience: 8 * SILENCE });
    await expect(world.settle(handle.send.cancel())).rejects.toMatchObject({ reason: "lost" });
    await world.settle(handle.send.sorry({ why: "gone" }));
  });

  test("beside an open move with the same handler and name", async () => {
    const { world, handle } = await failing(({ send }) => send.more());
    expect(handle.snapshot().choices).toMatchObject([{ handler: "sorry" }, { handler: "sorry" }]);
    await world.settle(handle.send.sorry({ why: "gone" }));
    expect(await world.settle(handle.outcome)).toMatchObject({ final: "Lost" });
  });
});
