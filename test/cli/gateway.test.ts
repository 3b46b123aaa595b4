// psc gateway and psc schema, as real processes.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { join, resolve } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { Purchase } from "../../generated/purchase.js";
import { generateKey } from "../../src/runtime/index.js";
import { nats } from "../../src/runtime/nats.js";
import { formatKey } from "../../src/runtime/security/files.js";
import { blocksOf } from "../docs/pages.js";
import { chat, clientOf, expectProblem, network, said } from "../gateway/support.js";
import { finish, killAll, natsServer, succeeds, testsNeeding } from "../network/support.js";
import { broken, project } from "../project/support.js";
import { scale } from "../scale.js";
import { cli } from "./support.js";

const isRequired = Boolean(process.env.PSC_REQUIRE_ALL);
const purchase = resolve("specs/purchase.psc");
const buyer = [purchase, "--role", "Buyer", "--name", "ada", "--listen", "0"];
const seller = Purchase.Seller({ quote: ({ send }) => send.quote({ price: 40 }) });

afterAll(killAll);

function launch(cwd: string, words: string[], token?: string) {
  const child = spawn(process.execPath, [cli, ...words], { cwd, env: { ...process.env, PSC_GATEWAY_TOKEN: token } });
  onTestFinished(() => void child.kill("SIGKILL"));
  return { child, finished: finish(child) };
}

async function start(cwd: string, words: string[], token?: string) {
  const { child, finished } = launch(cwd, ["gateway", ...words], token);
  const failed = finished.then(({ stderr }) => [stderr]);
  const printed = String(await Promise.race([once(child.stdout, "data"), failed]));
  expect(printed).toMatch(/^Listening on http:\/\/127\.0\.0\.1:[1-9]/);
  const stop = (signal: NodeJS.Signals) => (child.kill(signal), finished);
  return { ...clientOf(/http:\S+/.exec(printed)![0]), printed, address: /UDP (\S+)/.exec(printed)?.[1] ?? "", stop };
}

async function buy(ada: ReturnType<typeof clientOf>) {
  const conversation = await ada.begin({ Seller: "shop", Advisor: "bob" });
  await conversation.play("request", { item: "kettle" });
  await conversation.play("accept");
  expect((await conversation.end()).final).toBe("Sold");
}

test("--peer reaches an agent, and SIGINT abandons what is open and exits with 0", async () => {
  const shop = await network().agent("shop");
  shop.serve(seller);
  const ada = await start(".", [...buyer, "--peer", "bob=127.0.0.1:1", "--peer", `shop=${shop.address}`]);
  await buy(ada);
  const joined = shop.join(seller).catch((error) => error);
  const open = await ada.begin({ Seller: "shop", Advisor: "bob" });
  await open.play("request", { item: "mug" });
  const waiting = open.poll((await open.offers("accept")).version);
  await ada.get("/conversations");
  expect(await ada.stop("SIGINT")).toEqual({ status: 0, stdout: ada.printed, stderr: "" });
  expect([(await waiting).abandoned.reason, (await joined).reason]).toEqual(["closed", "closed"]);
});

test("--key and --roster reach an agent that has keys, and SIGTERM exits with 0", async () => {
  const keys = { ada: generateKey(), shop: generateKey() };
  const shop = await network().agent("shop", { key: keys.shop, roster: { ada: { publicKey: keys.ada.publicKey } } });
  shop.serve(seller);
  const agents = { shop: { publicKey: keys.shop.publicKey, address: shop.address } };
  const cwd = project({ "roster.yaml": JSON.stringify({ version: 1, agents }) });
  writeFileSync(join(cwd, "ada.key"), formatKey(keys.ada), { mode: 0o600 });
  const ada = await start(cwd, [...buyer, "--key", "ada.key", "--roster", "roster.yaml"]);
  await buy(ada);
  expect(await ada.stop("SIGTERM")).toMatchObject({ status: 0, stderr: "" });
});

testsNeeding(
  "nats-server",
  succeeds("nats-server", "-v"),
  isRequired,
)("--server reaches an agent over NATS", async () => {
  const { url } = await natsServer();
  (await network().agent("shop", { transport: nats({ servers: url }) })).serve(seller);
  const ada = await start(".", [...buyer, "--server", url]);
  await buy(ada);
  expect(await ada.stop("SIGTERM")).toMatchObject({ status: 0, stderr: "" });
});

test("PSC_GATEWAY_TOKEN is asked of every request", async () => {
  const token = "0123456789abcdef";
  const ada = await start(".", buyer, token);
  expectProblem(await ada.get("/conversations"), 401);
  expect((await ada.send("GET", "/conversations", undefined, { authorization: `Bearer ${token}` })).status).toBe(200);
});

test("with --store, kill -9 at either end of a stream loses and repeats nothing", async () => {
  const cwd = project({ "chat.psc": chat });
  const words = (role: string, name: string) =>
    `chat.psc --role ${role} --name ${name} --listen 0 --store ${name}.db`.split(" ");
  let bob = await start(cwd, [...words("Listener", "bob"), "--udp", "0"]);
  const annWords = [...words("Speaker", "ann"), "--peer", `bob=${bob.address}`];
  let ann = await start(cwd, annWords);
  const { id } = await ann.begin({ Listener: "bob" });
  await ann.conversation(id).play("hello");
  const heard: string[] = [];
  let [version, count] = [0, 0];
  async function listen() {
    const state = await bob.conversation(id).poll(version);
    expect(state.version).toBeGreaterThan(version);
    heard.push(...said(state));
    version = state.version;
  }
  await bob.next();

  for (let round = 0; round < 2 * scale; round++) {
    // `sent` tells whether a move whose answer never came has been made.
    let state = await ann.conversation(id).offers("say");
    let body = {};
    const speaking = (async () => {
      for (;;) {
        body = { arguments: [{ text: String(state.sent) }], version: state.version };
        const reply = await ann.conversation(id).move("say", body);
        state = reply.status === 200 ? reply.body : await ann.conversation(id).offers("say");
      }
    })().catch(() => {});
    for (count += 20; heard.length < count;) await listen();
    await Promise.all([ann.stop("SIGKILL"), bob.stop("SIGKILL"), speaking]);
    [ann, bob] = await Promise.all([
      start(cwd, [...annWords, "--udp", ann.address]),
      start(cwd, [...words("Listener", "bob"), "--udp", bob.address]),
    ]);
    expect((await bob.get("/conversations")).body.conversations).toEqual([{ id }]);
    expectProblem(await ann.conversation(id).move("say", body), 409, { reason: "stale" });
  }

  await bob.conversation(id).play("stop");
  const [spoken, whole] = [await ann.conversation(id).end(), await bob.conversation(id).end()];
  await listen();
  expect(heard).toEqual(Array.from({ length: spoken.sent - 1 }, (_, index) => String(index + 1)));
  expect([said(whole), whole.final]).toEqual([heard, "Stopped"]);
  expect(await bob.stop("SIGTERM")).toMatchObject({ status: 0, stderr: "" });
});

test("what is wrong is said in a line, with the exit status for it", async () => {
  const taken = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => void taken.close());
  await once(taken, "listening");
  const { port } = taken.address() as AddressInfo;
  const { address } = await network().agent("shop");
  const cwd = project({ "broken.psc": broken, "chat.psc": chat });
  const plain = "gateway chat.psc --role Speaker --name ann --listen 0";
  const cases: [string, number, string, string?][] = [
    ["gateway broken.psc --role A --name a --listen 0", 1, "broken.psc:3"],
    ["schema broken.psc", 1, "broken.psc:3"],
    [`${plain} --role speaker`, 2, "error: Chat has no role speaker; try Speaker\n"],
    [`${plain} --listen 70000`, 2, "Expected a port from 0 to 65535"],
    [`${plain} --listen ${port}`, 2, `error: cannot listen on 127.0.0.1:${port}: the port is in use\n`],
    [`${plain} --udp ${address}`, 2, `error: cannot listen on UDP ${address}: the port is in use\n`],
    [`${plain} --listen 0.0.0.0:0`, 2, "need a bearer token; put one in PSC_GATEWAY_TOKEN\n"],
    [`${plain} --udp 0.0.0.0:0`, 2, "beyond loopback, agents need --key and --roster\n"],
    [`${plain} --peer bob=nowhere`, 2, 'error: the address of "bob" must be like'],
    [`${plain} --store chat.psc`, 2, "error: the store chat.psc "],
    [plain, 2, "PSC_GATEWAY_TOKEN must have 16 or more", "short"],
  ];
  const results = await Promise.all(cases.map(([line, , , token]) => launch(cwd, line.split(" "), token).finished));
  expect(results).toEqual(
    cases.map(([, status, text]) => ({ status, stdout: "", stderr: expect.stringContaining(text) })),
  );
  expect(results.filter(({ stderr }) => /internal error|\n +at /.test(stderr))).toEqual([]);
});

test("psc schema prints the messages of a file, imported ones too, or those of one role", async () => {
  const cwd = project({
    "common.psc": "type Money = { cents: int(0..) }\nmessage pay(sum: Money)",
    "shop.psc": `import { pay } from "./common.psc"
      protocol Shop(A, B, C) { message ship; initial state S { A pay to B then B ship to C -> F }; final F }`,
  });
  const results = await Promise.all(
    [[], ["--role", "C"]].map((flags) => launch(cwd, ["schema", "shop.psc", ...flags]).finished),
  );
  const [all, own] = results.map(({ stdout }) => JSON.parse(stdout));
  expect(all.$defs.pay.properties).toEqual({ sum: { $ref: "#/$defs/Money" } });
  expect([all, own].map(({ $defs }) => Object.keys($defs))).toEqual([["pay", "ship", "Money"], ["ship"]]);
});

testsNeeding(
  "python3",
  succeeds("python3", "-V"),
  isRequired,
)("the manual's example prints what it says", async () => {
  const blocks = blocksOf("docs/gateway.md");
  const cwd = project(Object.fromEntries(blocks.flatMap(({ file, text }) => (file ? [[file, text]] : []))));
  const [commands, output] = ["sh", "text"].map((wanted) => blocks.find(({ language }) => language === wanted)!.text);
  const ports = new Map<string, string>();
  const withFreePorts = (text: string) => text.replace(/\b[78]00\d\b/g, (port) => ports.get(port) ?? "0");
  for (const [, line = ""] of commands!.matchAll(/^psc gateway (.*) &$/gm)) {
    const { url, address } = await start(cwd, withFreePorts(line).split(" "));
    ports.set(/--listen (\d+)/.exec(line)![1]!, new URL(url).port);
    ports.set(/--udp (\d+)/.exec(line)?.[1] ?? "", address.split(":")[1]!);
  }
  const programs = Array.from(commands!.matchAll(/^python3 (\S+)/gm), ([, file = ""]) => {
    writeFileSync(join(cwd, file), withFreePorts(readFileSync(join(cwd, file), "utf8")));
    const child = spawn("python3", [file], { cwd, env: { ...process.env, no_proxy: "*" } });
    onTestFinished(() => void child.kill());
    return child;
  });
  expect(await finish(programs.at(-1)!)).toEqual({ status: 0, stdout: output, stderr: "" });
});
