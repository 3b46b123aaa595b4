// Whom a server refuses, and that it harms nobody else.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { WebSocketServer } from "ws";
import { Writer } from "../../src/runtime/bytes.js";
import { createAgent, generateKey, udp } from "../../src/runtime/index.js";
import { Kind, MAX_FRAME, writeHeader } from "../../src/runtime/link/datagram.js";
import { websocketServer } from "../../src/runtime/websocket-server.js";
import { websocket } from "../../src/runtime/websocket.js";
import { succeeds, testsNeeding } from "../network/support.js";
import {
  agentWith,
  ask,
  clientOf,
  ending,
  introduced,
  listening,
  plainClient,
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

const keys = { shop: generateKey(), bank: generateKey(), eve: generateKey() };
const roster = Object.fromEntries(Object.entries(keys).map(([name, { publicKey }]) => [name, { publicKey }]));
const withKey = (name) => ({ key: keys[name], roster });

function helloFrom(caller: string) {
  const hello = writeHeader(new Writer(), Kind.hello, 0, 1);
  hello.u48(1);
  for (const name of ["shop", caller]) hello.string(name);
  return hello.view();
}

/** A shop with a conversation under way, which `unharmed` finishes. */
async function busyShop(options = {}) {
  const world = await shopWith(options);
  watching(world.shop);
  const ada = await clientOf(world.port, "ada");
  const handle = await watched(ada);
  async function unharmed() {
    await handle.send.bye();
    expect([await ending(handle.outcome), ada.statuses]).toEqual(["Done", ["connected"]]);
  }
  return { ...world, unharmed };
}

describe("who a connection is", () => {
  test("one that `authenticate` does not know is refused", async () => {
    const { port } = await shopWith();
    expect(await plainClient(port, "/").end).toBe("401 `authenticate` has refused it");
    await expect(clientOf(port, "ada", { user: "" })).rejects.toThrow("`authenticate` has refused it");
  });

  test.each([() => Promise.reject(new Error("no database")), () => 7])(
    "a fault in it goes to the operator alone",
    async (authenticate) => {
      const { port, errors } = await shopWith({ transport: { authenticate } });
      await expect(clientOf(port, "ada")).rejects.toThrow(/: `authenticate` has failed$/);
      expect(errors).toEqual([
        expect.stringMatching(/`authenticate` failed: (no database|it must give undefined, or a name)/),
      ]);
    },
  );

  test("it cannot give another's name", async () => {
    const { port, unharmed } = await busyShop();
    await expect(clientOf(port, "ada", { user: "eve" })).rejects.toThrow('knows this connection as "eve", not "ada"');
    await expect(clientOf(port, "é".repeat(200), { user: "eve" })).rejects.toThrow('as "eve", not "éé');
    await expect(clientOf(port, "shop")).rejects.toThrow("the server's own agent");
    await unharmed();
  });

  test("nor call as another once it is in", async () => {
    const { shop, port, unharmed } = await busyShop();
    const { socket, end } = await introduced(port, "eve");
    socket.send(helloFrom("ada"));
    expect(await end).toBe("4403 it has spoken as another agent");
    expect(shop.stats().datagrams.dropped).toBe(1);
    await unharmed();
  });

  test("nor be an agent of the roster, without its key", async () => {
    const { port, unharmed } = await busyShop(withKey("shop"));
    await expect(clientOf(port, "bank")).rejects.toThrow("in the server's roster, which must connect with its key");
    const posing = await clientOf(port, "bank", { key: generateKey(), roster: { shop: roster.shop }, silence: 3000 });
    const bank = await clientOf(port, "bank", withKey("bank"));
    await expect(ask(posing)).rejects.toThrow("does not accept this agent's key");
    expect(await ask(bank)).toBe("bank: hello");
    await unharmed();
  });

  test("a key does not make it other than `authenticate` says", async () => {
    const { port } = await shopWith(withKey("shop"));
    const heard: string[] = [];
    const inner = websocket({
      url: `ws://127.0.0.1:${port}/?user=eve`,
      onStatus: (_, error) => heard.push(String(error)),
    });
    const transport = { open: (_, options) => inner.open("eve", options) };
    const bank = await agentWith({ name: "bank", transport, ...withKey("bank"), silence: 600 });
    await expect(ask(bank)).rejects.toThrow(/abandoned/);
    expect(heard.join()).toContain("it has spoken as another agent");
  });

  test("nor be an agent that another transport lists", async () => {
    const { port } = await shopWith({ others: [udp({ peers: { bank: "127.0.0.1:9" } })] });
    await expect(clientOf(port, "bank")).rejects.toThrow("an agent on another of the server's transports");
  });

  test("keys alone will do, for the agents of the roster", async () => {
    const { port } = await shopWith({ ...withKey("shop"), transport: { authenticate: undefined } });
    expect(await ask(await clientOf(port, "bank", withKey("bank")))).toBe("bank: hello");
    await expect(clientOf(port, "ada")).rejects.toThrow("talks only to agents with keys");
    await expect(clientOf(port, "ada", { key: generateKey(), roster })).rejects.toThrow('roster does not list "ada"');
    await expect(clientOf((await shopWith()).port, "bank", withKey("bank"))).rejects.toThrow("runs without keys");
  });

  test("a wrapper that hides the connections lets nobody in", async () => {
    const server = await listening(createServer());
    const inner = websocketServer({ server, authenticate: userOf });
    const open = async (name, options) => Object.assign(await inner.open(name, options), { connections: undefined });
    await agentWith({ name: "shop", transport: { open } });
    expect(await plainClient(portOf(server), "/?user=ada").end).toBe("503 the agent is not ready");
  });
});

describe("origins and paths", () => {
  test("only the server's own origin and those listed may connect", async () => {
    let asked = 0;
    const authenticate = () => {
      asked++;
    };
    const origins = ["https://App.example:443/", "capacitor://localhost"];
    const { port, errors } = await shopWith({ transport: { origins, authenticate } });
    const status = async (origin) => (await plainClient(port, "/", { origin }).end).slice(0, 3);
    const foreign = [
      "https://evil.example",
      "null",
      "http://app.example",
      "https://app.example.evil.example",
      "http://127.0.0.1:1",
    ];
    for (const origin of foreign) expect(await status(origin), origin).toBe("403");
    expect(asked).toBe(0);
    for (const origin of ["https://app.example", "capacitor://localhost", `http://127.0.0.1:${port}`])
      expect(await status(origin), origin).toBe("401");
    expect(errors).toEqual(['the agent "shop" has refused a page: `origins` does not list "https://evil.example"']);
  });

  test("agents share a server by path, and leave other paths to other listeners", async () => {
    const { server, port, shop } = await shopWith({ transport: { path: "/psc" } });
    await agentWith({ name: "desk", transport: websocketServer({ server, authenticate: userOf, path: "/desk" }) });
    await expect(shopWith({ server, transport: { path: "/psc" } })).rejects.toThrow("give each its own `path`");
    expect(await ask(await clientOf(port, "ada"))).toBe("ada: hello");
    const astray = await clientOf(port, "ada", { transport: { url: `ws://127.0.0.1:${port}/desk?user=ada` } });
    await expect(ask(astray)).rejects.toThrow('a WebSocket reaches only its server, which is "desk"');
    await shop.close();
    expect(await plainClient(port, "/psc").end).toBe("404 no agent is on this path");
    server.on("upgrade", (_, socket) => socket.end("HTTP/1.1 418 No\r\nContent-Length: 4\r\n\r\nmine"));
    expect(await plainClient(port, "/other").end).toBe("418 mine");
  });

  test("an agent on every path leaves another listener only the requests for other subprotocols", async () => {
    const { server, port } = await shopWith();
    const other = new WebSocketServer({ noServer: true });
    server.on("upgrade", (request, socket, head) => {
      if (request.url === "/hot")
        other.handleUpgrade(request, socket, head, (opened) => setTimeout(() => opened.close(4000, "mine"), 50));
    });
    expect(await plainClient(port, "/hot", ["hot"]).end).toBe("4000 mine");
    expect(await plainClient(port, "/").end).toBe("401 `authenticate` has refused it");
    expect(await ask(await clientOf(port, "ada"))).toBe("ada: hello");
  });
});

describe("beyond loopback", () => {
  /** It listens on loopback all the same. */
  async function seeminglyPublic() {
    const server = await listening(createServer());
    const bound = { ...(server.address() as object), address: "::" };
    return Object.assign(server, { address: () => bound });
  }

  test("a server takes TLS, keys, or `insecure`", async () => {
    const server = await seeminglyPublic();
    for (const insecure of [undefined, "true"])
      await expect(shopWith({ server, transport: { insecure } })).rejects.toThrow("beyond loopback, use node:https");
    const { port } = await shopWith({ server, transport: { insecure: true } });
    expect(await ask(await clientOf(port, "ada"))).toBe("ada: hello");
    const keyed = await shopWith({ server: await seeminglyPublic(), ...withKey("shop") });
    expect(await ask(await clientOf(keyed.port, "bank", withKey("bank")))).toBe("bank: hello");
    await expect(clientOf(keyed.port, "ada")).rejects.toThrow("has no TLS, so it talks only to agents with keys");
  });

  test("also one that listens only after its agent was made", async () => {
    const { server, port, errors } = await shopWith();
    server.address = () => ({ address: "0.0.0.0", port });
    expect(await plainClient(port, "/?user=ada").end).toBe("403 the server has no TLS");
    expect(errors).toEqual([expect.stringContaining("beyond loopback")]);
  });

  test("and so does a client", async () => {
    const { port } = await shopWith();
    // This spelling of loopback is not one that the client knows.
    const url = `ws://[::ffff:127.0.0.1]:${port}/?user=ada`;
    await expect(clientOf(0, "ada", { transport: { url } })).rejects.toThrow("beyond loopback, use wss:");
  });

  testsNeeding(
    "openssl",
    succeeds("openssl", "version"),
    Boolean(process.env.PSC_REQUIRE_ALL),
  )("over TLS", async () => {
    const folder = mkdtempSync(join(tmpdir(), "psc-tls-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const request =
      "req -x509 -newkey ed25519 -nodes -keyout key -out cert -subj /CN=shop -addext subjectAltName=IP:127.0.0.1";
    execFileSync("openssl", request.split(" "), { cwd: folder, stdio: "ignore" });
    const [key, cert] = ["key", "cert"].map((name) => readFileSync(join(folder, name), "utf8"));
    const server = await listening(createTlsServer({ key, cert }));
    const url = `wss://127.0.0.1:${portOf(server)}/?user=ada`;
    await shopWith({ server: Object.assign(server, { address: () => ({ address: "::", port: 0 }) }) });
    await expect(clientOf(0, "ada", { transport: { url } })).rejects.toThrow(/self.signed certificate/);
    expect(await ask(await clientOf(0, "ada", { transport: { url, ca: cert } }))).toBe("ada: hello");
  });
});

describe("limits", () => {
  test.each([
    ["a frame past the limit", (socket) => socket.send(Buffer.alloc(MAX_FRAME + 1)), "1009"],
    [
      "a message in countless parts",
      (socket) => upTo(100).forEach(() => socket.send(Buffer.alloc(1), { fin: false })),
      "1008",
    ],
    ["text", (socket) => socket.send("{}"), "4400 only the first frame may be text"],
  ])("%s ends its connection", async (_, misbehave, end) => {
    const { port, unharmed } = await busyShop();
    const client = await introduced(port, "eve");
    client.socket.send(Buffer.alloc(MAX_FRAME));
    misbehave(client.socket);
    expect(await client.end).toBe(end);
    await unharmed();
  });

  test.each(["", "null", "[]", "{", '{"name":"eve"}', '{"name":7,"session":7}', Buffer.of(1)])(
    "%j is no introduction",
    async (frame) => {
      const { socket, end } = plainClient((await shopWith()).port, "/?user=eve");
      socket.on("open", () => socket.send(frame));
      expect(await end).toBe("4400 the first frame must be the introduction of a psc agent");
    },
  );

  test("a client that never reads is cut off before much waits for it", async () => {
    const { server, port, unharmed } = await busyShop();
    const accepted = once(server, "connection");
    const { socket } = await introduced(port, "eve");
    const [held] = await accepted;
    socket.pause();
    let most = 0;
    // Each hello is answered. The system's buffers take the first few megabytes.
    const hello = helloFrom("eve");
    for (let round = 0; round < 2000 && !held.destroyed; round++) {
      for (let i = 0; i < 1000; i++) socket.send(hello);
      await new Promise((resolve) => setTimeout(resolve));
      most = Math.max(most, held.writableLength);
    }
    expect(held.destroyed).toBe(true);
    expect(most).toBeGreaterThan(100_000);
    expect(most).toBeLessThan(200_000);
    await unharmed();
  });

  test("one that stops reading a long answer has only a window of it sent, and is given up", async () => {
    const { shop, port, unharmed } = await busyShop({ silence: 1800 });
    const proxy = await proxyTo(port);
    const eve = await clientOf(proxy.port, "eve", { silence: 1800 });
    const reading = ending(read(eve, 10_000, 100_000, (n) => n === 0 && ((proxy.down = true), proxy.stall())));
    await until(() => expect(shop.stats().conversations).toMatchObject({ abandoned: 1 }));
    expect(shop.stats().datagrams.sent * MAX_FRAME).toBeLessThan(2 ** 22);
    expect(await reading).toBe("silent by shop");
    await unharmed();
  });

  test("one that answers nothing is cut off after `silence`", async () => {
    const { port } = await shopWith({ silence: 600 });
    const [mute, ponging] = [plainClient(port, "/?user=eve", { autoPong: false }), await introduced(port, "bob")];
    await until(() => mute.socket.send(JSON.stringify({ name: "eve", session: "0".repeat(32) })));
    expect(await mute.end).toBe("1006");
    await once(ponging.socket, "ping");
    expect(ponging.socket.readyState).toBe(ponging.socket.OPEN);
  });

  test("connections that never finish opening make room for those that do", async () => {
    const authenticate = (request) => userOf(request) ?? new Promise(() => {});
    const { server, port, errors, unharmed } = await busyShop({ transport: { maxConnections: 50, authenticate } });
    const flood = upTo(400).map((n) => plainClient(port, n % 2 ? "/" : "/?user=eve"));
    const ends: string[] = [];
    for (const { end } of flood) void end.then((text) => ends.push(text));
    await until(() => expect(ends).toHaveLength(351));
    expect(new Set(ends)).toEqual(
      new Set(["503", "4503"].map((code) => `${code} the server has too many connections`)),
    );
    expect(await new Promise((resolve) => server.getConnections((_, count) => resolve(count)))).toBe(50);
    expect(await ask(await clientOf(port, "bob"))).toBe("bob: hello");
    expect(errors).toEqual([expect.stringContaining("it has 50, which is `maxConnections`")]);
    await unharmed();
  });

  test("they are ended in time, and a server that is full of agents refuses more", async () => {
    const server = await listening(createServer());
    const authenticate = (request) => userOf(request) ?? new Promise(() => {});
    const inner = websocketServer({ server, authenticate, maxConnections: 2, onError() {} });
    async function open(name, options) {
      const socket = await inner.open(name, options);
      const after = socket.clock.after.bind(socket.clock);
      socket.clock.after = (delay, ...rest) => after(delay === 10_000 ? 1000 : delay, ...rest);
      return socket;
    }
    await agentWith({ name: "shop", transport: { open } });
    const port = portOf(server);
    const ends = await Promise.all([plainClient(port, "/").end, plainClient(port, "/?user=eve").end]);
    expect(ends).toEqual(["408", "4408"].map((code) => `${code} it has not finished opening in 10 seconds`));
    for (const name of ["ada", "bob"]) await clientOf(port, name);
    expect(await plainClient(port, "/?user=eve").end).toBe("503 the server has too many connections");
  });

  test("a request that breaks off or is no WebSocket harms nobody", async () => {
    const { port, unharmed } = await busyShop();
    const request = "GET /?user=eve HTTP/1.1\r\nHost: h\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n";
    const [reset, keyless] = [connect(port, "127.0.0.1"), connect(port, "127.0.0.1")];
    reset.write(request, () => reset.resetAndDestroy());
    keyless.write(request);
    expect(String((await once(keyless, "data"))[0])).toMatch(/^HTTP\/1.1 400/);
    keyless.destroy();
    await unharmed();
  });
});

test.each([
  [() => websocket({ url: "shop.example/psc?token=secret" }), 'but is "shop.example/psc"'],
  [() => websocket({ url: "ftp://ada:secret@shop.example" }), 'but is "ftp://shop.example"'],
  [() => websocket({} as any), "url must be like"],
  [() => websocketServer({ server: (() => {}) as any }), "server must be a server of node:http"],
  [() => websocketServer({ server: createServer(), origins: ["*"] }), "an origin must be like"],
  [() => websocketServer({ server: createServer(), origins: ["https://*.example"] }), "an origin must be like"],
  [() => websocketServer({ server: createServer(), origins: "https://a.example" as any }), "origins must be a list"],
  [() => websocketServer({ server: createServer(), path: "psc" }), 'path must be like "/psc"'],
  [() => websocketServer({ server: createServer(), grace: "1" as any }), "grace must be a number"],
  [() => createAgent({ name: "a", transport: websocketServer({ server: createServer() }) }), "needs `authenticate`"],
])("bad options: %#", async (make, message) => {
  await expect(Promise.resolve().then(make as () => unknown)).rejects.toThrow(message);
});
