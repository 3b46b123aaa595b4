// Servers, clients and a proxy that can fail, all on loopback.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo, Server } from "node:net";
import { onTestFinished, vi } from "vitest";
import { WebSocket } from "ws";
import { createAgent, outside } from "../../src/runtime/index.js";
import { MemoryStore } from "../../src/runtime/store/memory.js";
import { websocketServer } from "../../src/runtime/websocket-server.js";
import { websocket } from "../../src/runtime/websocket.js";
import { load } from "../runtime/host/support.js";

export { proxyTo } from "../network/proxy.js";
export { ending } from "../runtime/host/support.js";

export const { Ask, Feed, Watch, Pay } = await load(`
protocol Ask(Client, Shop) {
  message ask(text: string); message answer(text: string)
  initial state Start { Client ask to Shop -> Asked }
  state Asked { Shop answer to Client -> Done }
  final Done
}
protocol Feed(Client, Shop) {
  message want(count: int, size: int); stream message item(n: int, text: string); message last; message thanks
  initial state Start { Client want to Shop -> Feeding }
  state Feeding { Shop item to Client -> Feeding; Shop last to Client -> Fed }
  state Fed { Client thanks to Shop -> Done }
  final Done
}
protocol Watch(Client, Shop) {
  message hi; message bye; message noted
  initial state Start { Client hi to Shop -> Open }
  state Open {
    interrupt when failed(Client): Shop decides gone -> Gone
    initial state Greeting { Shop noted to Client -> Waiting }
    state Waiting { Client bye to Shop -> Done }
  }
  final Done, Gone
}
protocol Pay(Client, Shop, Bank) {
  message order; message charge; message paid; message ship
  initial state Start { Client order to Shop -> Ordered }
  state Ordered { Shop charge to Bank -> Charging }
  state Charging { Bank paid to Shop -> Paid }
  state Paid { Shop ship to Client -> Shipped }
  final Shipped
}`);

export const until = <T>(check: () => T) => vi.waitFor(check, { timeout: 20_000, interval: 5 });
export const portOf = (server) => (server.address() as AddressInfo).port;
export const userOf = (request) => new URL(request.url, "http://host").searchParams.get("user") ?? undefined;

export async function listening<S extends Server>(server: S, port = 0, host = "127.0.0.1") {
  await once(server.listen(port, host), "listening");
  onTestFinished(() => void server.close());
  return server;
}

/** Untyped, like the modules that `load` gives. */
export async function agentWith(options): Promise<any> {
  const agent = await createAgent(options);
  onTestFinished(() => agent.close());
  return agent;
}

export const answering = Ask.Shop({
  Asked: ({ event, send }) => send.answer({ text: `${event.from}: ${event.payload.text}` }),
});
export const feeding = Feed.Shop({
  init: () => ({ n: 0, count: 0, size: 0 }),
  on: { want: ({ data, payload }) => void Object.assign(data, payload) },
  Feeding: ({ data, send }) =>
    data.n < data.count ? send.item({ n: data.n, text: "x".repeat(data.size) }) : send.last(),
  sent: {
    item: ({ data }) => {
      data.n++;
    },
  },
});

/** `transport` has the options of `websocketServer`, and `others` more transports. */
export async function shopWith({
  transport = {},
  others = [] as unknown[],
  server = undefined as any,
  ...settings
} = {}) {
  server ??= await listening(createServer());
  const errors: string[] = [];
  const onError = ({ message }) => void errors.push(message);
  const listener = websocketServer({ server, authenticate: userOf, onError, ...transport });
  const shop = await agentWith({ name: "shop", transport: [listener, ...others], ...settings });
  shop.serve(answering);
  shop.serve(feeding, { onAbandoned() {} });
  return { shop, server, errors, port: portOf(server) };
}

export async function clientOf(port: number, name: string, { transport = {}, user = name, ...settings }: any = {}) {
  const statuses: string[] = [];
  const url = `ws://127.0.0.1:${port}/psc?user=${encodeURIComponent(user)}`;
  const onStatus = (status) => statuses.at(-1) === status || statuses.push(status);
  const agent = await agentWith({ name, transport: websocket({ url, onStatus, ...transport }), ...settings });
  return Object.assign(agent, { statuses });
}

export async function ask(client, text = "hello"): Promise<string> {
  const asking = Ask.Client({
    init: () => ({ text: "" }),
    Start: ({ send }) => send.ask({ text }),
    on: { answer: ({ data, payload }) => void (data.text = payload.text) },
  });
  return (await client.start(asking, { roles: { Shop: "shop" } })).data.text;
}

/** The final of a conversation that `agent` opens with `Shop`, or the message of its abandonment. */
export function call(agent, Shop: string): Promise<string> {
  const asking = Ask.Client({ Start: ({ send }) => send.ask({ text: "" }) });
  return agent.start(asking, { roles: { Shop } }).then(
    ({ final }) => final,
    ({ message }) => message,
  );
}

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
export const newStore = () => new MemoryStore({ random: Math.random });

/** The numbers of the items that have come. */
export async function read(client, count: number, size: number, onItem = (_n: number): unknown => undefined) {
  const reading = Feed.Client({
    init: () => [],
    Start: ({ send }) => send.want({ count, size }),
    Fed: ({ send }) => send.thanks(),
    on: { item: ({ data, payload }) => void (data.push(payload.n), onItem(payload.n)) },
  });
  return (await client.start(reading, { roles: { Shop: "shop" } })).data;
}

export const upTo = (count: number) => Array.from({ length: count }, (_, n) => n);

/** Serves `Watch`, and gives the finals so far. */
export function watching(shop): string[] {
  const finals: string[] = [];
  shop.serve(Watch.Shop({ Greeting: ({ send }) => send.noted() }), {
    onOutcome: ({ final }) => finals.push(final),
    onAbandoned: ({ reason }) => finals.push(reason),
  });
  return finals;
}

/** The handle of a conversation in which the shop waits for the client. */
export async function watched(client) {
  const role = Watch.Client({ Start: ({ send }) => send.hi(), Waiting: outside });
  const handle = await client.begin(role, { roles: { Shop: "shop" } });
  await until(() => handle.moves.includes("bye") || Promise.reject(new Error("not open")));
  return handle;
}

/** A client that is no agent. `end` gives the HTTP status of a refusal, or the close code and reason. */
export function plainClient(port: number, path: string, options: any = {}) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}${path}`, options);
  const end = new Promise<string>((resolve) => {
    socket.on("unexpected-response", (_, response) => {
      response.on("data", (body) => resolve(`${response.statusCode} ${body}`));
    });
    socket.on("close", (code, reason) => resolve(`${code} ${reason.toString()}`.trim()));
  });
  socket.on("error", () => {});
  onTestFinished(() => socket.terminate());
  return { socket, end };
}

/** One that the server has admitted. */
export async function introduced(port: number, name: string, fields = {}) {
  const client = plainClient(port, `/?user=${name}`);
  await once(client.socket, "open");
  client.socket.send(JSON.stringify({ name, session: "0".repeat(32), ...fields }));
  await once(client.socket, "message");
  return client;
}
