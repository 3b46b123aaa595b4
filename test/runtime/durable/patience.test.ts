// Who waits for an agent with a store, and for how long.
import { describe, expect, test } from "vitest";
import { outside } from "../../../src/runtime/index.js";
import {
  expectAllFinished,
  gate,
  load,
  MINUTE,
  never,
  NO_STORE,
  Order,
  order,
  ORDER_CAST,
  serving,
  SHIPPED,
  SILENCE,
  starting,
  World,
} from "./support.js";

const PATIENCE = MINUTE;
const abandonedAt = (world: World, agent: string) =>
  world.events.find((one) => one.type === "abandoned" && one.agent === agent)?.time;

describe.each([
  ["a store", {}],
  ["no store", NO_STORE],
])("a peer with %s", (_, options) => {
  async function waiting(world: World, own = {}) {
    const Charging = gate("paid");
    const nodes = await order(
      world,
      { bank: { Charging } },
      { bank: { patience: PATIENCE }, shop: { ...options, ...own }, buyer: options },
    );
    await world.run(SILENCE);
    Charging.open();
    nodes.bank.crash();
    return nodes;
  }

  test("waits for nearly all of the patience", async () => {
    const world = new World();
    const { bank } = await waiting(world);
    await bank.restart(PATIENCE - 3 * SILENCE);
    expect(await world.outcomes()).toEqual(SHIPPED);
  });

  test("then gives up, and the durable agent learns so when it is back", async () => {
    const world = new World();
    const { bank } = await waiting(world);
    await bank.restart(2 * PATIENCE);
    expect(abandonedAt(world, "shop")).toBeGreaterThanOrEqual(SILENCE + PATIENCE);
    expect(abandonedAt(world, "shop")).toBeLessThan(4 * SILENCE + PATIENCE);
    expect(await world.outcomes()).toEqual({
      shop: "silent by bank",
      buyer: "silent by someone",
      bank: "silent by shop",
    });
    await expectAllFinished(world);
  });

  test("keeps to a patience of its own, if it has one", async () => {
    const world = new World();
    const { bank } = await waiting(world, { patience: 3 * PATIENCE });
    await bank.restart(2 * PATIENCE);
    expect(await world.outcomes()).toEqual(SHIPPED);
  });
});

test("a waiter that restarts does not begin its patience anew", async () => {
  const world = new World();
  const { shop, bank } = await order(world, { bank: { Charging: never } }, { bank: { patience: PATIENCE } });
  await world.run(SILENCE);
  bank.crash();
  await world.run(PATIENCE / 2);
  await shop.restart();
  expect(await world.outcomes([shop], 2 * PATIENCE)).toEqual({ shop: "silent by bank" });
  expect(abandonedAt(world, "shop")).toBeLessThan(4 * SILENCE + PATIENCE);
});

test("a durable agent waits only a silence for a peer with no store", async () => {
  const world = new World();
  const { buyer, shop, bank } = await order(world, { bank: { Charging: never } }, { bank: NO_STORE });
  await world.run(SILENCE);
  bank.crash();
  expect(await world.outcomes([buyer, shop], 2.5 * SILENCE)).toEqual({
    shop: "silent by bank",
    buyer: "silent by someone",
  });
});

test("a peer that has never answered is waited for, since it may have a store", async () => {
  const world = new World();
  const { bank } = await order(world, {}, { shop: NO_STORE });
  await bank.restart(10 * SILENCE);
  expect(await world.outcomes()).toEqual(SHIPPED);
});

test("an agent with no store that has only met the durable one before waits for it to take an opening", async () => {
  const world = new World();
  const { buyer, shop } = await order(world, {}, { buyer: NO_STORE });
  await world.outcomes();
  await world.run(SILENCE);
  shop.bounce(10 * SILENCE);
  buyer.tell(
    buyer.agent.start(Order.Buyer(world.handlers({ Start: ({ send }) => send.order({ item: "pot" }) })), {
      roles: ORDER_CAST,
    }),
  );
  await world.until(() => buyer.told.length === 2);
  expect(buyer.told).toEqual([SHIPPED.buyer, SHIPPED.buyer]);
});

describe("a third party with no store that has never met the durable agent", () => {
  test("outlasts its `idle` as a resting service", async () => {
    const { Sale } = await load(`protocol Sale(Buyer, service Seller, Boss) {
      message ask; message quote; message consult; message yes; message no; message buy
      initial state Start { Buyer ask to Seller then Seller quote to Buyer then Buyer consult to Boss -> Consulting }
      state Consulting { Boss yes to Buyer then Buyer buy to Seller -> Sold; Boss no to Buyer -> Declined }
      final Sold, Declined
    }`);
    const world = new World();
    const Consulting = gate("yes");
    const boss = await world.add("boss", serving(Sale.Boss(world.handlers({ Consulting }))));
    await world.add("seller", serving(Sale.Seller(world.handlers({ quote: "quote" }))), {
      ...NO_STORE,
      idle: 2 * SILENCE,
    });
    await world.add(
      "buyer",
      starting(Sale.Buyer(world.handlers({ Start: "ask", consult: "consult", buy: "buy" })), {
        Seller: "seller",
        Boss: "boss",
      }),
      NO_STORE,
    );
    await world.run(SILENCE);
    await boss.restart(20 * SILENCE);
    Consulting.open();
    expect(await world.outcomes()).toMatchObject({
      seller: "Sold: ask quote buy",
      buyer: "Sold: ask quote consult yes buy",
    });
  });

  /** Each hands on to the next, and the last answers the first. The two in the middle only relay from then on. */
  const ring = load(`protocol Ring(First, Second, Third, Last) {
    message one; message two; message three; message four
    initial state Start { First one to Second then Second two to Third then Third three to Last -> Due }
    state Due { Last four to First -> Done }
    final Done
  }`);

  async function round(world: World, durable: string, Due: unknown) {
    const { Ring } = await ring;
    const options = (name: string) => (name === durable ? {} : NO_STORE);
    await world.add("last", serving(Ring.Last(world.handlers({ Due }))), options("last"));
    await world.add("third", serving(Ring.Third(world.handlers({ three: "three" }))), options("third"));
    await world.add("second", serving(Ring.Second(world.handlers({ two: "two" }))), options("second"));
    await world.add(
      "first",
      starting(Ring.First(world.handlers({ Start: "one" })), { Second: "second", Third: "third", Last: "last" }),
      options("first"),
    );
    await world.run(SILENCE);
    return world.nodes;
  }

  test.each(["first", "second", "last"])("lingers as a relay for as long as the %s is down", async (durable) => {
    const world = new World();
    const Due = gate("four");
    const nodes = await round(world, durable, Due);
    await nodes[durable]!.restart(130 * SILENCE);
    await world.run(10 * SILENCE);
    Due.open();
    expect(await world.outcomes()).toEqual({
      first: "Done: one four",
      second: "Done: one two",
      third: "Done: two three",
      last: "Done: three four",
    });
    await expectAllFinished(world);
    // No relay is left to keep a link up.
    await world.run(10 * SILENCE);
    expect(Object.values(nodes).flatMap(({ agent }) => agent.stats().peers)).toEqual([]);
  });

  test.each([
    ["first", "last"],
    ["first", "third"],
    ["first", "second"],
    ["second", "last"],
    ["third", "last"],
    ["third", "second"],
  ])("with a store at the %s, the death of the %s is found within a few silences", async (durable, victim) => {
    const world = new World();
    const nodes = await round(world, durable, never);
    await world.run(10 * SILENCE);
    expect(await nodes[durable]!.rows()).toMatchObject([{ awake: false }]);
    nodes[victim]!.crash();
    expect((await world.outcomes([nodes.first!], 6 * SILENCE)).first).toMatch(/^silent by/);
  });

  test("passes on an abandonment that comes long after the last probe", async () => {
    const world = new World();
    const late = async ({ conversation }) => (
      await world.network.sleep(20 * SILENCE),
      conversation.abort("no"),
      never()
    );
    const { first } = await round(world, "first", late);
    expect(await world.outcomes([first!], 21 * SILENCE)).toEqual({ first: "aborted by someone" });
  });

  test("a death that comes while the waiter is down is found once it is back", async () => {
    const world = new World();
    const { first, last } = await round(world, "first", never);
    first!.crash();
    last!.crash();
    await first!.restart(20 * SILENCE);
    expect((await world.outcomes([first!], 6 * SILENCE)).first).toMatch(/^silent by/);
  });
});

test("a choice may take many times the patience, while everyone is up", async () => {
  const world = new World();
  const options = { patience: 4 * SILENCE };
  const { bank, roles } = await order(
    world,
    { bank: { Charging: outside } },
    { buyer: options, shop: options, bank: options },
  );
  await world.run(40 * SILENCE);
  const handle = await world.settle(bank.agent.attach(roles.bank, (await bank.rows())[0]!.id));
  await world.settle(handle.send.paid());
  expect(await world.outcomes()).toEqual(SHIPPED);
});

test("a service with a store ends early after `idle` plus the patience, counted through sleep and a restart", async () => {
  const { Shop } = await load(`protocol Shop(Buyer, service Seller) {
    message ask; message quote; message buy
    initial state Start { Buyer ask to Seller then Seller quote to Buyer -> Quoted }
    state Quoted { Buyer buy to Seller -> Sold; Buyer decides leave -> Declined }
    final Sold, Declined
  }`);
  const world = new World();
  const seller = await world.add("seller", serving(Shop.Seller(world.handlers({ quote: "quote" }))), {
    idle: 3 * SILENCE,
    patience: 4 * SILENCE,
  });
  await world.add(
    "buyer",
    starting(Shop.Buyer(world.handlers({ Start: "ask", Quoted: outside })), { Seller: "seller" }),
    NO_STORE,
  );
  await world.run(SILENCE);
  await seller.restart(SILENCE);
  expect(await world.outcomes([seller])).toEqual({ seller: "Declined|Sold: ask quote" });
  expect(world.now).toBeCloseTo(7 * SILENCE, -2);
});
