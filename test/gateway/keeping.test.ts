// What the gateway keeps: within its limits in memory, and through a restart with a store.
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { memoryNetwork } from "../../src/runtime/index.js";
import { OpenSqlite } from "../../src/runtime/store/sqlite/open-store.js";
import { project } from "../project/support.js";
import { chat, expectProblem, network, patiently, said } from "./support.js";

const texts = Array.from({ length: 12 }, (_, index) => String(index).padEnd(1000));

test.each([{ events: 4000 }, { allEvents: 4000, open: 4 }])(
  "with the limit %o, unread events wait, and only those that were read are dropped",
  async (limits) => {
    const { bob, speaker, listener, another } = await network().chatting({ limits });
    const other = await another();
    const start = (await listener.poll()).version;
    for (const text of texts) await speaker.play("say", { text });
    // It comes behind all those.
    await other.speaker.play("say", { text: "aside" });
    await other.listener.until((state) => said(state).length === 1);
    let state = await listener.poll(start);
    expect(said(state).length).toBeLessThan(5);
    const heard = said(state);
    while (heard.length < texts.length) heard.push(...said((state = await listener.poll(state.version))));
    expect(heard).toEqual(texts);
    expectProblem(await bob.get(listener.path), 410, { reason: "events-gone" });
  },
);

test("a move that would wait behind unread events is refused, and says to poll", async () => {
  const spec = `protocol Ask(A, B) {
    message ask(text: string); message answer
    initial state Start { A ask to B -> Asked }
    state Asked { B answer to A -> Done }
    final Done
  }`;
  const { gateway } = network();
  const [a, b] = [await gateway(spec, "A", "a"), await gateway(spec, "B", "b", { limits: { events: 100 } })];
  await (await a.begin({ B: "b" })).play("ask", { text: "long" });
  const asked = await b.next();
  const { version } = await asked.until(({ events }) => events.length > 0);
  expectProblem(await asked.move("answer"), 409, { reason: "not-open", detail: expect.stringContaining("Poll") });
  await asked.poll(version);
  expect((await asked.move("answer")).status).toBe(200);
});

test("the limit on all events takes away neither the end of a conversation nor its key", async () => {
  const { gateway } = network();
  const spec = chat.replace("Speaker hello to Listener", "Listener hello to Speaker");
  const limits = { allEvents: 4000, open: 4 };
  const [ann, bob] = [await gateway(spec, "Speaker", "ann"), await gateway(spec, "Listener", "bob", { limits })];
  async function hear(key: string, count: number) {
    const listener = await bob.begin({ Speaker: "ann" }, key);
    await listener.play("hello");
    const speaker = await ann.next();
    const heard = listener.until((state) => said(state).length === count);
    for (const text of texts.slice(0, count)) await speaker.play("say", { text });
    return { listener, version: (await heard).version };
  }
  const { listener, version } = await hear("short", 1);
  await listener.move("stop");
  await hear("long", 8);
  expect(await listener.poll(version)).toMatchObject({ events: [], final: "Stopped" });
  expect((await bob.begin({ Speaker: "ann" }, "short")).id).toBe(listener.id);
});

test("an ended conversation, and its key, are forgotten after their time", async () => {
  const ann = await network().gateway(chat, "Speaker", "ann", { limits: { endedTime: 50 } });
  const [ended, open] = [await ann.begin({ Listener: "bob" }, "key"), await ann.begin({ Listener: "bob" })];
  await ann.post(`${ended.path}/abort`, {});
  await vi.waitFor(async () => expectProblem(await ann.get(ended.path), 404), patiently);
  expect([(await ann.begin({ Listener: "bob" }, "key")).id === ended.id, (await open.poll()).status]).toEqual([
    false,
    "open",
  ]);
});

test("at the limit of ended conversations, new ones are refused until one has been read", async () => {
  const { ann, bob, speaker, listener, another } = await network().chatting({ limits: { ended: 1 } });
  await speaker.play("say", { text: "unread" });
  await listener.move("stop");
  await vi.waitFor(async () => expect((await bob.get("/conversations")).body.conversations).toEqual([]), patiently);
  const refused = await ann.begin({ Listener: "bob" });
  await refused.move("hello");
  expect((await refused.end()).abandoned.reason).toBe("refused");
  expect(said(await listener.poll())).toEqual(["unread"]);
  await another();
  expectProblem(await bob.get(listener.path), 404);
});

test("at the limit of open conversations, no more are opened", async () => {
  const ann = await network().gateway(chat, "Speaker", "ann", { limits: { open: 1 } });
  const first = await ann.begin({ Listener: "bob" });
  expectProblem(await ann.post("/conversations", { roles: { Listener: "bob" } }), 503, { reason: "busy" });
  await ann.post(`${first.path}/abort`, {});
  await ann.begin({ Listener: "bob" });
});

test("with a store, a gateway that is back has its conversations, keys, events and places in the list", async () => {
  const { gateway } = network();
  const folder = project({});
  const both = () =>
    Promise.all([
      gateway(chat, "Speaker", "ann", { store: join(folder, "ann.db") }),
      gateway(chat, "Listener", "bob", { store: join(folder, "bob.db") }),
    ]);
  let [ann, bob] = await both();
  const [open, ended] = [await ann.begin({ Listener: "bob" }, "open"), await ann.begin({ Listener: "bob" })];
  // It takes several pieces, which split its characters.
  const long = "😀".repeat(50_000);
  for (const speaker of [open, ended]) {
    await speaker.play("hello");
    await speaker.play("say", { text: long });
    await (await bob.next()).until((state) => said(state).length === 1);
  }
  await bob.conversation(ended.id).play("stop");
  const [last, before] = [await bob.conversation(ended.id).end(), await bob.conversation(open.id).poll()];
  const list = (await bob.get("/conversations")).body;
  await Promise.all([ann.close(), bob.close()]);

  [ann, bob] = await both();
  expect((await bob.get("/conversations")).body).toEqual(list);
  expect(await bob.conversation(ended.id).poll()).toEqual(last);
  const listener = bob.conversation(open.id);
  expectProblem(await listener.move("stop", { version: before.version }), 409, { reason: "stale", moves: ["stop"] });
  await (await ann.begin({ Listener: "bob" }, "open")).play("say", { text: "again" });
  expect(said(await listener.until((state) => said(state).length === 2))).toEqual([long, "again"]);
  expect(said(await listener.poll(before.version))).toEqual(["again"]);
});

test("a crash just after any commit loses no event, miscounts no move, and takes no version back", async () => {
  const live = project({});
  const store = (folder: string, name: string) => ({ store: join(folder, `${name}.db`) });
  const crashes: { folder: string; shown: Record<string, number> }[] = [];
  const shown: Record<string, number> = {};
  const commit = Reflect.get(OpenSqlite.prototype, "commit");
  const spy = vi.spyOn(OpenSqlite.prototype, "commit").mockImplementation(async function (this: OpenSqlite, batch) {
    const result = await commit.call(this, batch);
    if (!("bob" in shown)) return result;
    const folder = project({});
    cpSync(live, folder, { recursive: true, filter: (path) => !path.endsWith("-shm") });
    crashes.push({ folder, shown: { ...shown } });
    return result;
  });
  onTestFinished(() => spy.mockRestore());
  const { ann, bob, speaker, listener } = await network().chatting(store(live, "bob"), store(live, "ann"));
  shown.bob = (await listener.poll()).version;
  shown.ann = (await speaker.play("say", { text: "once" })).version;
  await speaker.play("say", { text: "twice" });
  shown.bob = (await listener.until((state) => said(state).length === 2)).version;
  await Promise.all([ann.close(), bob.close()]);
  spy.mockRestore();

  async function countAfter(crash: (typeof crashes)[number], name: string, role: string) {
    const alone = { name, transport: memoryNetwork({ time: "real" }) };
    const back = await network().gateway(chat, role, name, { ...store(crash.folder, name), network: alone });
    const state = await back.conversation(speaker.id).until(({ moves }) => moves.length > 0);
    expect(state.version).toBeGreaterThan(crash.shown[name] ?? 0);
    expect(said(state)).toEqual(["once", "twice"].slice(0, said(state).length));
    await back.close();
    return name === "ann" ? state.sent - 1 : said(state).length;
  }
  const countsOf = (name: string, role: string) => Promise.all(crashes.map((crash) => countAfter(crash, name, role)));
  for (const counts of await Promise.all([countsOf("ann", "Speaker"), countsOf("bob", "Listener")]))
    expect([counts, counts.at(-1)]).toEqual([counts.toSorted((a, b) => a - b), 2]);
});

test("with a store, an ended conversation is forgotten after its time", async () => {
  const store = join(project({}), "bob.db");
  const { bob, listener } = await network().chatting({ store, limits: { storedTime: 50 } });
  await listener.move("stop");
  await vi.waitFor(async () => expectProblem(await bob.get(listener.path), 404), patiently);
});

test("a store is refused without its journal, and under another specification its conversations wait", async () => {
  const { gateway } = network();
  const store = join(project({}), "ann.db");
  const open = (spec: string) => gateway(spec, "Speaker", "ann", { store });
  const first = await open(chat);
  const { path } = await first.begin({ Listener: "bob" });
  await first.close();

  const other = await open(chat.replaceAll("stop", "halt"));
  expectProblem(await other.get(path), 503, { reason: "parked", detail: expect.stringContaining("fingerprint") });
  await other.close();
  const same = await open(chat);
  expect((await same.get(path)).body.moves).toEqual(["hello"]);
  await same.close();

  rmSync(`${store}-gateway`);
  await expect(open(chat)).rejects.toThrow(/has conversations that .*ann.db-gateway does not list/);
});
