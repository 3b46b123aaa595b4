// What is stored of the application's values, and what a deploy may change.
import { describe, expect, test } from "vitest";
import { createAgent, outside } from "../../../src/runtime/index.js";
import {
  expectAllFinished,
  gate,
  load,
  never,
  Order,
  order,
  ORDER_CAST,
  orderRoles,
  Review,
  serving,
  SHIPPED,
  SILENCE,
  starting,
  World,
} from "./support.js";

test("data comes back as one graph", async () => {
  const world = new World();
  const make = () => {
    const shared = { at: new Date(5), big: 2n ** 70n };
    const data: any = {
      log: [],
      list: [shared, undefined, -0, NaN],
      map: new Map([[shared, new Set([1])]]),
      bytes: Uint8Array.of(1, 2),
    };
    return Object.assign(data, { self: data });
  };
  const Charging = gate("paid");
  const { shop } = await order(world, { shop: { init: make }, bank: { Charging } });
  await world.run(SILENCE);
  await shop.restart();
  Charging.open();
  await world.outcomes();
  const [data] = shop.data;
  expect(data).toEqual(Object.assign(make(), { log: ["order", "charge", "paid", "ship"] }));
  expect([data.self === data, data.map.has(data.list[0])]).toEqual([true, true]);
});

describe("what cannot be saved is an error that names its path", () => {
  test.each(["start", "begin"])("in the input of `%s`, which opens nothing", async (how) => {
    const world = new World();
    const buyer = await world.add("buyer");
    const input = { cart: [{ price: () => 1 }] };
    await expect(
      world.settle(buyer.agent[how](orderRoles(world).buyer, { roles: ORDER_CAST, input, key: "k" })),
    ).rejects.toThrow("input.cart[0].price is a function");
    await world.run(SILENCE);
    expect([await buyer.rows(), world.calls, buyer.agent.stats().conversations.started]).toEqual([[], [], 0]);
  });

  class Socket {}
  const spoil = ({ data }) => void (data.links = new Map([["db", new Socket()]]));

  test.each([
    ["init", { init: () => ({ log: [], links: new Map([["db", new Socket()]]) }) }],
    ["an observer", { on: { order: spoil } }],
    ["a handler", { Ordered: (prompt) => (spoil(prompt), prompt.send.charge()) }],
    ["an async handler", { Ordered: async (prompt) => (spoil(prompt), prompt.send.charge()) }],
    ["end", { end: spoil }],
  ])("in the data that %s leaves", async (_, handlers) => {
    const world = new World();
    const { shop } = await order(world, { shop: handlers });
    expect(await world.outcomes([shop])).toEqual({ shop: "handler by shop" });
    expect(world.events.find(({ type, agent }) => type === "abandoned" && agent === "shop").detail).toContain(
      'data.links.get("db") is an instance of Socket',
    );
    await expectAllFinished(world);
  });
});

test("a serve's input is never stored, and data that refers to it finds the next life's", async () => {
  const world = new World();
  const Charging = gate("paid");
  const role = Order.Shop(
    world.handlers({
      init: (services) => ({ log: [], held: { services } }),
      Ordered: "charge",
      Paid: ({ data, send }) => ((data.life = data.held.services.life()), send.ship()),
    }),
  );
  const { shop } = await order(world, { bank: { Charging } });
  shop.program = (agent, { lives, report }) =>
    agent.serve(role, { ...report, input: { password: "open sesame", life: () => lives } });
  await shop.restart(0);
  await world.run(SILENCE);
  await shop.restart();
  Charging.open();
  expect([await world.outcomes(), shop.data]).toMatchObject([SHIPPED, [{ life: 3 }]]);
  const written = Buffer.concat(shop.batches.flatMap(({ rows }) => rows.map(({ piece }) => piece)));
  expect([written.includes("held"), written.includes("sesame")]).toEqual([true, false]);
});

test.each([
  ["an object with functions", (life) => ({ life, log() {} })],
  ["a text", (life) => `life ${life}`],
])("with no `init`, the data is the input of the present life: %s", async (_, inputOf) => {
  const world = new World();
  const { bank } = await order(world);
  const inputs = [0, 1, 2, 3].map(inputOf);
  const role = Order.Bank({ Charging: ({ send }) => (bank.lives < 3 ? never() : send.paid()) });
  bank.program = (agent) =>
    agent.serve(role, { input: inputs[bank.lives], onOutcome: ({ data }) => bank.data.push(data) });
  await bank.restart(0);
  await world.run(SILENCE);
  await bank.restart();
  await world.run(SILENCE);
  expect(bank.data).toHaveLength(1);
  expect(bank.data[0]).toBe(inputs[3]);
});

describe("a deploy", () => {
  test("may reorder the specification and change the handlers", async () => {
    const reordered = await load(`protocol Order(Buyer, Shop, Bank) {
      final Shipped
      // The goods leave last.
      state Paid { Shop ship to Buyer -> Shipped }
      state Charging { Bank paid to Shop -> Paid }
      message ship; message paid; message charge; message order(item: string)
      state Ordered { Shop charge to Bank -> Charging }
      initial state Start { Buyer order to Shop -> Ordered }
    }`);
    const world = new World();
    const Charging = gate("paid");
    const { shop } = await order(world, { bank: { Charging }, shop: { Paid: never } });
    await world.run(SILENCE);
    shop.program = serving(
      reordered.Order.Shop(world.handlers({ Ordered: never, Paid: "ship", end: ({ data }) => (data.deployed = true) })),
    );
    await shop.restart();
    Charging.open();
    expect([await world.outcomes(), shop.data, world.logged]).toMatchObject([SHIPPED, [{ deployed: true }], []]);
  });

  test("may add observers and hooks that the stored conversation has not had", async () => {
    const world = new World();
    const Charging = gate("paid");
    const { shop } = await order(world, { bank: { Charging } });
    shop.program = serving(
      Order.Shop({ init: () => ({ log: [] }), Ordered: ({ send }) => send.charge(), Paid: never }),
    );
    await shop.restart(0);
    await world.run(SILENCE);
    shop.program = serving(orderRoles(world).shop);
    await shop.restart();
    Charging.open();
    expect(await world.outcomes()).toEqual({ ...SHIPPED, shop: "Shipped: paid ship" });
    expect(world.keys("shop", "end")).toHaveLength(1);
  });

  test("may remove an observer that was cut short", async () => {
    const world = new World();
    const { shop } = await order(world, { shop: { on: { order: never } } });
    await world.run(SILENCE);
    shop.program = serving(Order.Shop({ Ordered: ({ send }) => send.charge(), Paid: ({ send }) => send.ship() }));
    await shop.restart();
    expect(await world.outcomes()).toEqual({ ...SHIPPED, shop: "Shipped:" });
  });

  async function review(world: World, Reviewing: unknown) {
    const editor = await world.add("editor", serving(Review.Editor(world.handlers({ Reviewing }))));
    await world.add(
      "author",
      starting(Review.Author(world.handlers({ Drafting: "submit", Reviewing: ({ pass }) => pass() })), {
        Editor: "editor",
      }),
    );
    await world.run(SILENCE);
    return editor;
  }
  const APPROVED = { author: "Approved: submit approve", editor: "Approved: submit approve" };

  test("may turn `outside` into a function", async () => {
    const world = new World();
    const editor = await review(world, outside);
    expect(await editor.rows()).toMatchObject([{ awake: false, outside: "Reviewing" }]);
    editor.program = serving(Review.Editor(world.handlers({ Reviewing: ({ send }) => send.approve({ note: "" }) })));
    await editor.restart();
    expect(await world.outcomes()).toEqual(APPROVED);
  });

  test("may turn a function into `outside`", async () => {
    const world = new World();
    const editor = await review(world, never);
    const role = Review.Editor(world.handlers({ Reviewing: outside }));
    editor.program = serving(role);
    await editor.restart();
    await world.run(SILENCE);
    const [row] = await editor.rows();
    expect(row).toMatchObject({ awake: false, outside: "Reviewing" });
    const handle = await world.settle(editor.agent.attach(role, row!.id));
    await world.settle(handle.send.approve({ note: "" }));
    expect(await world.outcomes()).toEqual(APPROVED);
  });
});

describe("options", () => {
  test.each([
    [{ patience: 0 }, /patience must be a number of milliseconds above 0/],
    [{ patience: "1d" }, /patience must be/],
    [{ patience: NaN }, /patience must be/],
    [{ retention: -1 }, /retention must be a number of milliseconds from 0/],
    [{ store: "shop.db" }, /store must be a store/],
    [{ store: null }, /store must be a store/],
  ])("createAgent refuses %o, and leaves the store and the name free", async (options, message) => {
    const world = new World();
    const [store, transport] = [world.newStore(), world.network];
    await expect(createAgent({ name: "a", transport, store, ...options } as any)).rejects.toThrow(message);
    await world.settle((await createAgent({ name: "a", transport, store })).close());
  });

  test("patience and retention can be infinite", async () => {
    const world = new World();
    const endless = { patience: Infinity, retention: Infinity };
    await order(world, {}, { buyer: endless, shop: endless, bank: endless });
    expect(await world.outcomes()).toEqual(SHIPPED);
    await expectAllFinished(world);
  });

  test.each([
    [3, /retry must be true, false or/],
    [{ attempts: 0 }, /retry.attempts must be a whole number from 1/],
    [{ delay: -1 }, /retry.delay must be/],
    [{ maxDelay: NaN }, /retry.maxDelay must be/],
    [{ tries: 3 }, /retry has no option tries/],
  ])("`retry: %o` is refused by serve, resume and start", async (retry, message) => {
    const world = new World();
    const { agent } = await world.add("buyer");
    const { buyer, shop } = orderRoles(world);
    expect(() => agent.serve(shop, { retry })).toThrow(message);
    expect(() => agent.resume(buyer, { retry })).toThrow(message);
    await expect(agent.start(buyer, { roles: ORDER_CAST, retry })).rejects.toThrow(message);
  });

  test("`resume` takes only a role that can open a conversation", async () => {
    const world = new World();
    const { agent } = await world.add("shop");
    expect(() => agent.resume(orderRoles(world).shop)).toThrow(/does not act first/);
  });
});
