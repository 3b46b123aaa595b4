// Clients that are foreign, careless or slow. Each is refused, and the conversation beside it goes on.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { connect } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { chat, expectProblem, network, patiently, said, type Reply } from "./support.js";

const MiB = 2 ** 20;

/** A connection that sends exactly these bytes. */
async function raw(url: string, ...parts: (string | Buffer)[]) {
  const socket = connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {});
  onTestFinished(() => void socket.destroy());
  const closed = new Promise((resolve) => socket.once("close", resolve));
  await once(socket, "connect");
  for (const part of parts) socket.write(part);
  /** All that comes until the gateway closes it. */
  async function text() {
    const chunks: Buffer[] = [];
    socket.on("data", (chunk) => chunks.push(chunk));
    await closed;
    return Buffer.concat(chunks).toString();
  }
  async function reply(): Promise<Reply> {
    const [head = "", body = ""] = (await text()).split("\r\n\r\n");
    const headers = { "content-type": /content-type: (.*)/.exec(head)?.[1] };
    return { status: Number(head.split(" ")[1]), headers, body: JSON.parse(body) };
  }
  return { socket, closed, text, reply };
}

const head = (line: string, ...headers: string[]) =>
  [`${line} HTTP/1.1`, "Host: localhost", ...headers, "\r\n"].join("\r\n");

async function expectUnharmed({ speaker, listener }) {
  await speaker.play("say", { text: "still here" });
  await listener.play("stop");
  expect(said(await listener.end()).at(-1)).toBe("still here");
}

test("a foreign Origin or Host is refused, and nothing is done for it", async () => {
  const chatting = await network().chatting();
  const { bob, listener } = chatting;
  const { host, port } = new URL(bob.url);
  const stop = (headers: object) => bob.send("POST", `${listener.path}/moves/stop`, "{}", headers);
  for (const origin of ["https://shop.example", "null", "http://127.0.0.1:1", `http://${host}.shop.example`])
    expectProblem(await stop({ origin }), 403, { reason: "foreign-origin" });
  expectProblem(await stop({ "sec-fetch-site": "cross-site" }), 403, { reason: "foreign-origin" });
  for (const name of [`shop.example:${port}`, "localhost.shop.example", "127.0.0.1.shop.example"])
    expectProblem(await stop({ host: name, origin: `http://${name}` }), 403, { reason: "foreign-host" });
  for (const headers of [{ origin: bob.url }, { host: `LocalHost:${port}` }, { host: `[::1]:${port}` }])
    expect((await bob.send("GET", "/conversations", undefined, headers)).status).toBe(200);
  await expectUnharmed(chatting);
});

test("with a token every request needs it, and without one the gateway stays on loopback", async () => {
  const { gateway } = network();
  const ann = await gateway(chat, "Speaker", "ann", { token: "secret" });
  const get = (headers: object) => ann.send("GET", "/openapi.json", undefined, headers);
  expect((await get({})).headers["www-authenticate"]).toBe('Bearer realm="psc gateway"');
  for (const authorization of ["", "secret", "Bearer secre", "Bearer secrets", "Basic secret"])
    expectProblem(await get({ authorization }), 401);
  expect((await get({ authorization: "bearer secret" })).body.security).toEqual([{ token: [] }]);
  // It is refused before anything is bound.
  for (const host of ["0.0.0.0", "::"])
    await expect(gateway(chat, "Speaker", "ann", { listen: { host, port: 0 } })).rejects.toThrow(/need a bearer token/);
});

test("every malformed request is refused as a problem", async () => {
  const chatting = await network().chatting();
  const { ann, speaker } = chatting;
  const say = (body: string | Buffer, headers = {}) => ann.send("POST", `${speaker.path}/moves/say`, body, headers);
  const body = '{"arguments":[{"text":"é"}]}';
  for (const path of ["/", "/conversations/abc", "/conversations/%zz"]) expectProblem(await ann.get(path), 404);
  expectProblem(await ann.post("/conversations/abc/moves/say", {}), 404);
  for (const query of ["after=-1", "after=", "after=1.5", "wait=soon", "since=3"])
    expectProblem(await ann.get(`${speaker.path}?${query}`), 400);
  expectProblem(await ann.send("POST", `${speaker.path}/moves/say?version=1`, body), 400);
  const deleted = await ann.send("DELETE", "/conversations");
  expectProblem(deleted, 405);
  expect(deleted.headers.allow).toBe("GET, HEAD, POST");
  expect(await ann.send("HEAD", "/conversations")).toMatchObject({
    status: 200,
    headers: { connection: "keep-alive" },
  });
  expectProblem(await say(body, { "content-type": "application/x-www-form-urlencoded" }), 415);
  expectProblem(await say(body, { "content-encoding": "gzip" }), 415);
  expectProblem(await say(body, { expect: "miracles" }), 417);
  expectProblem(await say(body, { cookie: "x".repeat(20_000) }), 431);
  expectProblem(await say(body.slice(0, -1)), 400, { detail: expect.stringContaining("not JSON") });
  for (const encoding of ["latin1", "utf16le"] as const)
    expectProblem(await say(Buffer.from(body, encoding)), 400, { detail: "The body is not in UTF-8." });
  expectProblem(await say("[]"), 422);
  expect(JSON.stringify((await say(`{"${"k".repeat(MiB)}":1}`)).body).length).toBeLessThan(20_000);
  for (const text of ["hello\r\n\r\n", "GET /conversations HTTP/1.1\r\nConnection: close\r\n\r\n"])
    expectProblem(await (await raw(ann.url, text)).reply(), 400);

  expect((await say(`\uFEFF${body}\r\n`, { "content-type": "Application/JSON; charset=utf-8" })).status).toBe(200);
  await expectUnharmed(chatting);
  expect(said(await chatting.listener.poll())).toEqual(["é", "still here"]);
});

test("a body past the limit is refused, whether or not it gives its length", async () => {
  const chatting = await network().chatting({}, { limits: { body: MiB } });
  const { ann, speaker } = chatting;
  const path = `${speaker.path}/moves/say`;
  const sized = (size: number) => '{"arguments":[{"text":"large"}]}'.padEnd(size);
  const tooLarge = { detail: "The body is larger than the limit of 1 MiB." };
  expect((await ann.send("POST", path, sized(MiB))).status).toBe(200);
  expectProblem(await ann.send("POST", path, sized(MiB + 1)), 413, tooLarge);
  expectProblem(await ann.send("POST", path, sized(MiB + 1), { "transfer-encoding": "chunked" }), 413, tooLarge);

  // It need not send the body to be told.
  const announced = await raw(ann.url, head(`POST ${path}`, "Content-Length: 1000000000"));
  expect(String(await once(announced.socket, "data"))).toMatch(/^HTTP\/1.1 413/);
  // This one reads only once it has sent all, as Python's urllib does.
  const size = 16 * MiB;
  const blind = await raw(ann.url, head(`POST ${path}`, "Transfer-Encoding: chunked", "Connection: close"));
  const sending = new Promise((resolve) =>
    blind.socket.write(`${size.toString(16)}\r\n${sized(size)}\r\n0\r\n\r\n`, resolve),
  );
  expect(await sending).toBeFalsy();
  expectProblem(await blind.reply(), 413, tooLarge);
  await expectUnharmed(chatting);
});

test("large bodies that never finish keep out only other large ones, and only while they last", async () => {
  const chatting = await network().chatting({}, { limits: { bodies: MiB } });
  const { ann, speaker } = chatting;
  const large = () => ann.send("POST", `${speaker.path}/moves/hello`, "{}".padEnd(MiB / 2));
  const slow = await raw(ann.url, head("POST /conversations", `Content-Length: ${2 * MiB}`), " ".repeat(MiB));
  await vi.waitFor(async () => expectProblem(await large(), 503, { reason: "busy" }), patiently);
  await speaker.play("say", { text: "small" });
  slow.socket.destroy();
  await vi.waitFor(async () => expectProblem(await large(), 409), patiently);
  await expectUnharmed(chatting);
});

test("clients that never read share one copy of the events, and are cut off", async () => {
  const chatting = await network().chatting({ limits: { responseTime: 300 } });
  const { bob, speaker, listener } = chatting;
  const { version } = await listener.poll();
  await speaker.play("say", { text: "\n".repeat(6 * MiB) });
  // A refusal has the version without the events, which might take this client too long.
  const versionNow = async () => (await listener.move("none")).body.version;
  await vi.waitFor(async () => expect(await versionNow()).toBeGreaterThan(version), patiently);
  const latest = await versionNow();
  const before = process.memoryUsage().arrayBuffers;
  const deaf = await Promise.all(Array.from({ length: 20 }, () => raw(bob.url, head(`GET ${listener.path}`))));
  await Promise.all(deaf.map(({ socket }) => once(socket, "readable")));
  expect(process.memoryUsage().arrayBuffers - before).toBeLessThan(40 * MiB);
  // Writing is how a client that does not read finds that the connection has gone.
  const writing = setInterval(() => deaf.forEach(({ socket }) => socket.write("\r\n")), 20);
  await Promise.all(deaf.map(({ closed }) => closed));
  clearInterval(writing);
  await speaker.play("say", { text: "still here" });
  expect(said(await listener.poll(latest))).toEqual(["still here"]);
});

test("connections that never finish opening give way to new ones, and are told why", async () => {
  const chatting = await network().chatting({ limits: { connections: 20, headersTime: 400 } });
  const { bob, speaker, listener } = chatting;
  const waiting = listener.poll((await listener.poll()).version);
  await bob.get("/conversations");
  const replies: Promise<Reply>[] = [];
  for (let count = 0; count < 100; count++)
    replies.push((await raw(bob.url, count % 2 ? "GET /conversations HTTP/1.1\r\nHo" : "")).reply());
  expect((await (await raw(bob.url, head("GET /conversations", "Connection: close"))).reply()).status).toBe(200);
  await speaker.play("say", { text: "through" });
  expect(said(await waiting)).toEqual(["through"]);
  const all = await Promise.all(replies);
  expectProblem(all[0]!, 503, { reason: "busy" });
  for (const reply of all.slice(-2)) expectProblem(reply, 408);
  await expectUnharmed(chatting);
});

test.each([{ waiting: 2 }, { waitingForOne: 2 }])(
  "polls past the limit %o are refused, and one whose client has gone frees its place",
  async (limits) => {
    const { bob, listener, another } = await network().chatting({ limits });
    const path = `${listener.path}?after=${(await listener.poll()).version}`;
    const [gone] = [await raw(bob.url, head(`GET ${path}`)), await raw(bob.url, head(`GET ${path}`))];
    await raw(bob.url, head("GET /conversations", "Connection: close")).then(({ reply }) => reply());
    expectProblem(await bob.get(path), 503, { reason: "busy" });
    // What need not wait is still served.
    expect((await bob.get(listener.path)).status).toBe(200);
    if ("waitingForOne" in limits) await expectUnharmed(await another());
    gone.socket.destroy();
    await vi.waitFor(async () => expect((await bob.get(`${path}&wait=0.001`)).status).toBe(200), patiently);
  },
);

test("moves that wait for a silent peer are limited, and an abort ends them", async () => {
  const { gateway, agent, peers } = network();
  const silent = createSocket("udp4").bind(0, "127.0.0.1");
  await once(silent, "listening");
  peers["bob"] = `127.0.0.1:${silent.address().port}`;
  const ann = await gateway(chat.replace("stream ", ""), "Speaker", "ann", { limits: { waitingForOne: 2 } });
  const speaker = await ann.begin({ Listener: "bob" });
  await speaker.play("hello");
  const moves = ["a", "b", "c"].map((text) => speaker.move("say", { arguments: [{ text }] }));
  expectProblem(await Promise.race(moves), 503, { reason: "busy" });
  await ann.post(`${speaker.path}/abort`, {});
  expect((await Promise.all(moves)).map(({ body }): string => body.reason).sort()).toEqual(["busy", "ended", "ended"]);
  // It would not close until somebody had answered.
  await once(silent.close(), "close");
  await Promise.all([agent("bob"), ann.close()]);
});

test("pipelined moves are made in the order sent, and too many at once close the connection", async () => {
  const { ann, speaker, listener } = await network().chatting();
  const texts = ["x".repeat(200_000), "b", "c"];
  const requests = texts.map((text) => {
    const body = JSON.stringify({ arguments: [{ text }] });
    return head(`POST ${speaker.path}/moves/say`, `Content-Length: ${body.length}`) + body;
  });
  const pipelined = await raw(ann.url, requests.join("") + head(`GET ${speaker.path}`, "Connection: close"));
  expect((await pipelined.text()).match(/(?<="sent":)\d+/g)).toEqual(["2", "3", "4", "4"]);
  expect(said(await listener.until((state) => said(state).length === 3))).toEqual(texts);
  const polls = head(`GET ${speaker.path}?after=999`).repeat(300);
  expect(await (await raw(ann.url, polls + head(`POST ${speaker.path}/abort`))).text()).toBe("");
  expect((await speaker.poll()).status).toBe("open");
});
