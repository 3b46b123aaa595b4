// An agent with several transports.
import { expect, onTestFinished, test } from "vitest";
import { createAgent, generateKey, memoryNetwork, udp } from "../../src/runtime/index.js";
import { nats } from "../../src/runtime/nats.js";
import { websocket } from "../../src/runtime/websocket.js";
import { killAll, natsServer, succeeds, testsNeeding } from "../network/support.js";
import {
  agentWith,
  answering,
  Ask,
  ask,
  call,
  clientOf,
  introduced,
  ending,
  newStore,
  Pay,
  proxyTo,
  read,
  shopWith,
  upTo,
} from "./support.js";

const keys = { shop: generateKey(), bank: generateKey() };
const roster = { shop: { publicKey: keys.shop.publicKey }, bank: { publicKey: keys.bank.publicKey } };

/** Ada, who has no key, buys over WebSocket, and the shop charges its bank over the other transport. */
async function buy(ofBank, ofShop: (bank: string) => unknown, keyed: boolean) {
  const credentials = (name) => (keyed ? { key: keys[name], roster } : {});
  const bank = await agentWith({ name: "bank", transport: ofBank, ...credentials("bank") });
  bank.serve(Pay.Bank({ Charging: ({ send }) => send.paid() }));
  const { shop, port } = await shopWith({ others: [ofShop(bank.address)], ...credentials("shop") });
  shop.serve(Pay.Shop({ Ordered: ({ send }) => send.charge(), Paid: ({ send }) => send.ship() }));
  const proxy = await proxyTo(port);
  const ada = await clientOf(proxy.port, "ada");
  const buying = Pay.Client({ Start: ({ send }) => send.order() });
  expect(await ending(ada.start(buying, { roles: { Shop: "shop", Bank: "bank" } }))).toBe("Shipped");
  expect(await read(ada, 600, 100, (n) => n === 10 && proxy.cut())).toEqual(upTo(600));
  expect(await ask(bank)).toBe("bank: hello");

  // It is called before it has connected, when the other transport has an address for any name.
  const called = call(shop, "bob");
  (await clientOf(port, "bob")).serve(answering);
  expect(await called).toBe("Done");
}

const needsNats = testsNeeding("nats-server", succeeds("nats-server", "-v"), Boolean(process.env.PSC_REQUIRE_ALL));

for (const keyed of [false, true]) {
  const kind = keyed ? "with keys" : "without keys";
  test(`pages over WebSocket, and a bank over UDP ${kind}`, () =>
    buy(udp(), (bank) => udp({ peers: { bank } }), keyed));

  test(`and a bank in memory ${kind}`, () => {
    const network = memoryNetwork({ time: "real" });
    return buy(network, () => network, keyed);
  });

  needsNats(`and a bank over NATS ${kind}`, async () => {
    onTestFinished(async () => {
      await killAll();
    });
    const broker = nats({ servers: (await natsServer()).url });
    await buy(broker, () => broker, keyed);
  });
}

test("a client reaches several servers", async () => {
  const { port } = await shopWith();
  const other = await shopWith({ name: "desk" } as {});
  const transport = [other.port, port].map((at) => websocket({ url: `ws://127.0.0.1:${at}/?user=ada` }));
  const ada = await agentWith({ name: "ada", transport });
  expect([await call(ada, "shop"), await call(ada, "desk")]).toEqual(["Done", "Done"]);
});

test("a server with a store does not wait its patience for a peer that is missing from `peers`", async () => {
  const { shop } = await shopWith({ others: [udp()], store: newStore(), silence: 300 });
  expect(await call(shop, "bank")).toContain("it has not connected, and no other transport lists it");
});

test("a server can be a client of another", async () => {
  const bank = await shopWith({ name: "bank" } as {});
  const { shop, port } = await shopWith({ others: [websocket({ url: `ws://127.0.0.1:${bank.port}/?user=shop` })] });
  expect([await ask(await clientOf(port, "ada")), await call(shop, "bank")]).toEqual(["ada: hello", "Done"]);
  await expect(clientOf(port, "bank")).rejects.toThrow("another of the server's transports");
});

test("a client cannot take the name of an unlisted agent that has called over UDP", async () => {
  const { shop, port } = await shopWith({ others: [udp()] });
  await ask(await agentWith({ name: "bank", transport: udp({ peers: { shop: shop.address } }) }));
  await expect(clientOf(port, "bank")).rejects.toThrow("another of the server's transports");
});

test("a server cannot name itself after a peer that its client lists", async () => {
  const { port } = await shopWith({ name: "bank" } as {});
  const transport = [websocket({ url: `ws://127.0.0.1:${port}/?user=ada` }), udp({ peers: { bank: "127.0.0.1:9" } })];
  await expect(createAgent({ name: "ada", transport })).rejects.toThrow(
    'calls itself "bank", which another transport lists',
  );
});

test("a connection that only claims a key diverts no call, and keeps nobody out", async () => {
  const bank = await agentWith({ name: "bank", transport: udp(), key: keys.bank, roster });
  bank.serve(answering);
  const others = [udp({ peers: { bank: bank.address } })];
  const transport = { authenticate: undefined, maxConnections: 1 };
  const { shop, port } = await shopWith({ transport, others, key: keys.shop, roster, silence: 3000 });
  const { end } = await introduced(port, "bank", { keys: true });
  expect(await call(shop, "bank")).toBe("Done");
  await bank.close();
  expect(await ask(await clientOf(port, "bank", { key: keys.bank, roster }))).toBe("bank: hello");
  expect(await end).toBe("4503 the server has too many connections");
});

test("two agents that call each other at once, each by another transport, make one link", async () => {
  const network = memoryNetwork({ time: "real" });
  const shop = await agentWith({ name: "shop", transport: [udp(), network] });
  const bank = await agentWith({ name: "bank", transport: [network, udp({ peers: { shop: shop.address } })] });
  for (const agent of [shop, bank]) agent.serve(answering);
  const asking = Ask.Client({ Start: ({ send }) => send.ask({ text: "x".repeat(5000) }) });
  const outcomes = [shop.start(asking, { roles: { Shop: "bank" } }), bank.start(asking, { roles: { Shop: "shop" } })];
  expect(await Promise.all(outcomes.map(ending))).toEqual(["Done", "Done"]);
  expect(shop.stats().peers).toHaveLength(1);
});

test("if one transport cannot open, the others are closed", async () => {
  const network = memoryNetwork({ time: "real" });
  const broken = { open: () => Promise.reject(new Error("no")) };
  await expect(createAgent({ name: "a", transport: [network, broken] })).rejects.toThrow("no");
  await expect(createAgent({ name: "a", transport: [network, memoryNetwork()] })).rejects.toThrow("virtual time");
  await expect(createAgent({ name: "a", transport: [] })).rejects.toThrow("empty list");
  await expect(createAgent({ name: "a", transport: [udp] as any })).rejects.toThrow("transport must be a transport");
  expect((await agentWith({ name: "a", transport: [network] })).address).toBe("a");
});
