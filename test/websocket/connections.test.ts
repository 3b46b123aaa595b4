// Conversations over connections that break, stall and come back.
import { createServer } from "node:http";
import { describe, expect, test } from "vitest";
import { createAgent, generateKey, withFaults } from "../../src/runtime/index.js";
import { seeded } from "../../src/runtime/random.js";
import { websocketServer } from "../../src/runtime/websocket-server.js";
import { websocket } from "../../src/runtime/websocket.js";
import {
  agentWith,
  answering,
  call,
  newStore,
  sleep,
  ask,
  clientOf,
  ending,
  feeding,
  listening,
  portOf,
  proxyTo,
  read,
  shopWith,
  until,
  upTo,
  userOf,
  watched,
  watching,
} from "./support.js";

const keys = { shop: generateKey(), ada: generateKey() };
const roster = { shop: { publicKey: keys.shop.publicKey }, ada: { publicKey: keys.ada.publicKey } };

describe.each([
  { kind: "without keys", ofShop: {}, ofAda: {} },
  { kind: "with keys", ofShop: { key: keys.shop, roster }, ofAda: { key: keys.ada, roster } },
  {
    kind: "at a server with keys and a store",
    get ofShop() {
      return { key: keys.shop, roster: {}, store: newStore() };
    },
    ofAda: {},
  },
])("$kind", (sides) => {
  const { ofAda } = sides;

  test("either end opens a conversation, and a message may be larger than any frame", async () => {
    const { shop, port } = await shopWith(sides.ofShop);
    const ada = await clientOf(port, "ada", ofAda);
    ada.serve(answering);
    expect(await call(shop, "ada")).toBe("Done");
    const long = "é".repeat(1_000_000);
    expect(await ask(ada, long)).toBe(`ada: ${long}`);
    expect([shop.stats().repeats, ada.stats().repeats]).toEqual([0, 0]);
  });

  test("through broken connections every message comes once, and in order", async () => {
    const { port } = await shopWith({ ...sides.ofShop, silence: 6000 });
    const proxy = await proxyTo(port);
    const ada = await clientOf(proxy.port, "ada", { ...ofAda, silence: 6000 });
    const random = seeded(1);
    const cuts = new Set([0, 999, ...upTo(6).map(() => Math.floor(random() * 1000))]);
    expect(await read(ada, 1000, 3000, (n) => cuts.has(n) && proxy.cut())).toEqual(upTo(1000));
    expect(ada.statuses.slice(0, 3)).toEqual(["connected", "reconnecting", "connected"]);
  });

  test("a client that does not come back is taken to have failed", async () => {
    const { shop, port } = await shopWith({ ...sides.ofShop, transport: { grace: 100 }, silence: 3_600_000 });
    const finals = watching(shop);
    const proxy = await proxyTo(port);
    const handle = await watched(await clientOf(proxy.port, "ada", ofAda));
    proxy.down = true;
    proxy.cut();
    await until(() => expect(finals).toEqual(["Gone"]));
    expect(await call(shop, "ada")).toContain("its connection broke");
    proxy.down = false;
    expect(await ending(handle.outcome)).toMatch(/^silent by/);
  });

  test("a second client of one name replaces the first, which is told and stays away", async () => {
    const { shop, port } = await shopWith(sides.ofShop);
    const finals = watching(shop);
    const first = await clientOf(port, "ada", ofAda);
    const old = await watched(first);
    const second = await clientOf(port, "ada", ofAda);
    await expect(old.outcome).rejects.toThrow("another connection has taken this agent's name");
    const fresh = await watched(second);
    await expect(ask(first)).rejects.toThrow("another connection has taken this agent's name");
    await fresh.send.bye();
    await until(() => expect(finals).toEqual(["Gone", "Done"]));
    expect([first.statuses, second.statuses]).toEqual([["connected", "replaced"], ["connected"]]);
  });

  test("a client that was away when it was replaced does not take its name back", async () => {
    const { shop, port } = await shopWith({ ...sides.ofShop, silence: 3000 });
    watching(shop);
    const proxy = await proxyTo(port);
    const first = await clientOf(proxy.port, "ada", { ...ofAda, silence: 3000 });
    await watched(first);
    proxy.down = true;
    proxy.cut();
    const fresh = await watched(await clientOf(port, "ada", ofAda));
    proxy.down = false;
    await until(() => expect(first.statuses.at(-1)).toBe("replaced"));
    await fresh.send.bye();
    expect(await ending(fresh.outcome)).toBe("Done");
  });

  test("a conversation that begins while the server is down reaches its next process", async () => {
    const { ofShop } = sides;
    const proxy = await proxyTo((await shopWith({ ...ofShop, store: undefined, transport: { grace: 0 } })).port);
    const ada = await clientOf(proxy.port, "ada", { ...ofAda, silence: 6000 });
    await ask(ada);
    proxy.down = true;
    proxy.cut();
    await until(() => expect(ada.statuses.at(-1)).toBe("reconnecting"));
    const answer = ask(ada, "again");
    await sleep(20);
    proxy.target = (await shopWith(ofShop)).port;
    proxy.down = false;
    expect(await answer).toBe("ada: again");
  });
});

test("a server with a store goes on after a restart", async () => {
  const store = newStore();
  const { shop, server, port } = await shopWith({ store });
  const ada = await clientOf(port, "ada");
  let restarted;
  const restart = () => shop.close().then(() => shopWith({ store, server }));
  expect(await read(ada, 2000, 10, (n) => n === 100 && (restarted = restart()))).toEqual(upTo(2000));
  expect((await restarted).shop.stats().datagrams.sent).toBeGreaterThan(0);
});

test("a server without one ends the conversations that it had", async () => {
  const { shop, port } = await shopWith({ silence: 300 });
  watching(shop);
  const proxy = await proxyTo(port);
  const handle = await watched(await clientOf(proxy.port, "ada"));
  proxy.target = (await shopWith()).port;
  proxy.cut();
  expect(await ending(handle.outcome)).toBe("restarted by shop");
});

test("a stream that stalls is not sent twice, and carries little beyond its payloads", async () => {
  const { shop, port } = await shopWith({ silence: 3000 });
  const proxy = await proxyTo(port);
  const ada = await clientOf(proxy.port, "ada");
  await read(ada, 2000, 1000, (n) => n === 100 && (proxy.stall(), setTimeout(proxy.resume, 500)));
  expect(shop.stats().repeats).toBe(0);
  expect(proxy.bytes / 2_000_000).toBeLessThan(1.03);
});

test("a connection that dies without a word is made again", async () => {
  const { port } = await shopWith({ silence: 6000 });
  const proxy = await proxyTo(port);
  const ada = await clientOf(proxy.port, "ada", { silence: 1200 });
  expect(await read(ada, 1000, 100, (n) => n === 10 && proxy.stall())).toEqual(upTo(1000));
  expect(ada.statuses).toEqual(["connected", "reconnecting", "connected"]);
});

test("an idle conversation outlasts `silence` on one connection", async () => {
  const { shop, port } = await shopWith({ silence: 900 });
  watching(shop);
  const ada = await clientOf(port, "ada", { silence: 900 });
  const handle = await watched(ada);
  await sleep(2000);
  await handle.send.bye();
  expect([await ending(handle.outcome), ada.statuses]).toEqual(["Done", ["connected"]]);
});

/** Like a tab in the background, but worse. */
function clientWithoutTimers(port: number) {
  async function open(name, options) {
    const socket = await websocket({ url: `ws://127.0.0.1:${port}/?user=ada` }).open(name, options);
    socket.clock.after = () => ({ cancel() {} });
    return socket;
  }
  return agentWith({ name: "ada", transport: { open } });
}

test("a client whose timers never ring is not taken for dead", async () => {
  const { shop, port } = await shopWith({ silence: 900, store: newStore() });
  const finals = watching(shop);
  const ada = await clientWithoutTimers(port);
  const handle = await watched(ada);
  await sleep(2000);
  expect(await read(ada, 600, 10)).toEqual(upTo(600));
  await handle.send.bye();
  await until(() => expect(finals).toEqual(["Done"]));
});

test("closing does not wait for a client that is away and is owed nothing", async () => {
  const { shop, port } = await shopWith({ silence: 3_600_000, transport: { grace: 3_600_000 } });
  const proxy = await proxyTo(port);
  const ada = await clientOf(proxy.port, "ada", { silence: 1200 });
  await ask(ada);
  await until(() => expect(shop.stats()).toMatchObject({ conversations: { open: 0 }, peers: [{ backlog: 0 }] }));
  proxy.down = true;
  proxy.cut();
  await until(() => expect(ada.statuses.at(-1)).toBe("reconnecting"));
  await shop.close();
  expect(shop.stats().peers).toEqual([]);
});

test("the URL is asked for anew, and a refusal is tried again", async () => {
  const tokens = new Set(["1", "3"]);
  const authenticate = async ({ headers, url }) => (tokens.has(url.slice(1)) ? headers["x-user"] : undefined);
  const proxy = await proxyTo((await shopWith({ transport: { authenticate } })).port);
  let token = 0;
  const heard: string[] = [];
  const transport = {
    url: async () => `http://127.0.0.1:${proxy.port}/${++token}`,
    headers: { "x-user": "ada" },
    onStatus: (status, error) => heard.push(`${status} ${error?.message ?? ""}`),
  };
  const ada = await clientOf(0, "ada", { transport });
  proxy.cut();
  expect(await ask(ada)).toBe("ada: hello");
  expect(heard[2]).toBe(
    `reconnecting cannot connect to ws://127.0.0.1:${proxy.port}/2: \`authenticate\` has refused it`,
  );
});

test.each([
  ["its token has expired", { transport: { authenticate() {} } }, "`authenticate` has refused it"],
  ["another agent is at its URL", { name: "desk" }, 'the agent there is now "desk", not "shop"'],
])("a conversation is told that %s", async (_, options, message) => {
  const proxy = await proxyTo((await shopWith()).port);
  const ada = await clientOf(proxy.port, "ada", { silence: 900 });
  proxy.target = (await shopWith(options)).port;
  proxy.cut();
  expect(await call(ada, "shop")).toContain(message);
  expect(ada.statuses).toEqual(["connected", "reconnecting"]);
});

test("a server with a store does not wait for a page that it has forgotten", async () => {
  const { shop, port } = await shopWith({ store: newStore(), transport: { grace: 0 } });
  const ada = await clientOf(port, "ada");
  await ask(ada);
  await ada.close();
  await until(() => expect(shop.storage.peers.all.size).toBe(0));
  expect(await call(shop, "ada")).toContain("it has closed its connection");
});

test("a client with a store is waited for beyond `grace`, for its whole patience", async () => {
  const times = { silence: 20_000, patience: 20_000 };
  const ends: unknown[] = [];
  const onEvent = ({ type }) => type === "link-ended" && ends.push(type);
  const { shop, port } = await shopWith({ ...times, onEvent, transport: { grace: 0 } });
  const finals = watching(shop);
  const proxy = await proxyTo(port);
  const handle = await watched(await clientOf(proxy.port, "ada", { ...times, store: newStore() }));
  proxy.down = true;
  proxy.cut();
  await until(() => expect(ends).not.toEqual([]));
  proxy.down = false;
  await handle.send.bye();
  await until(() => expect(finals).toEqual(["Done"]));
});

test("withFaults can be put around both ends", async () => {
  const server = await listening(createServer());
  const faults = { loss: 0.1, duplicate: 0.1, reorder: 0.1, corrupt: 0.1, stray: 0.1 };
  const transport = withFaults(websocketServer({ server, authenticate: userOf }), faults);
  (await agentWith({ name: "shop", transport, silence: 3000 })).serve(feeding);
  const url = `ws://127.0.0.1:${portOf(server)}/?user=ada`;
  const ada = await agentWith({ name: "ada", transport: withFaults(websocket({ url }), faults), silence: 3000 });
  expect(await read(ada, 300, 2000)).toEqual(upTo(300));
  expect(transport.counters.lost).toBeGreaterThan(0);
});

test("with no server, createAgent says so, and keeps the query to itself", async () => {
  const server = await listening(createServer());
  const port = portOf(server);
  server.close();
  const made = createAgent({ name: "ada", transport: websocket({ url: `ws://127.0.0.1:${port}/psc?token=secret` }) });
  await expect(made).rejects.toThrow(`cannot connect to ws://127.0.0.1:${port}/psc: connect ECONNREFUSED`);
});
