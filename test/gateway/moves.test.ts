import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { EventLog } from "../../src/runtime/host/handles/event-log.js";
import { udp } from "../../src/runtime/index.js";
import { OpenSqlite } from "../../src/runtime/store/sqlite/open-store.js";
import { project } from "../project/support.js";
import { chat, expectProblem, network, patiently, said } from "./support.js";

describe.each(["without", "with"])("%s a store", (which) => {
  const options = () => (which === "with" ? { store: join(project({}), "a.db") } : {});

  test("a move with a version is made once, however often and however close together it is sent", async () => {
    const { speaker, listener } = await network().chatting({}, options());
    for (const text of ["one", "two", "three"]) {
      const body = { arguments: [{ text }], version: (await speaker.offers("say")).version };
      const replies = await Promise.all(Array.from({ length: 8 }, () => speaker.move("say", body)));
      expect(replies.map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, ...Array(7).fill(409)]);
      expectProblem(await speaker.move("say", body), 409, { reason: "stale", moves: ["say"] });
    }
    await listener.play("stop");
    expect([said(await listener.end()), (await speaker.end()).sent]).toEqual([["one", "two", "three"], 4]);
  });

  test("a refused move harms nothing, and leaves the version good", async () => {
    const { speaker, listener } = await network().chatting({}, options());
    const { version } = await speaker.offers("say");
    const refusals: [string, object, number, object][] = [
      ["hello", { version }, 409, { reason: "not-open", moves: ["say"], version }],
      ["hello", {}, 409, { reason: "not-open", moves: ["say"] }],
      ["stop", {}, 409, { reason: "not-open" }],
      ["constructor", {}, 409, { reason: "not-open" }],
      ["say", { arguments: [{ text: "x" }], member: "bob" }, 409, { reason: "not-open" }],
      ["say", { arguments: [{ text: "x" }], version: version + 1 }, 409, { reason: "stale" }],
      ["say", { arguments: [{ text: 1 }], version }, 422, { path: "say.text", pointer: "/arguments/0/text" }],
      ["say", { arguments: [{ txt: "x" }] }, 422, { path: "say.txt", detail: "say.txt is not a field; try text." }],
      ["say", { arguments: [{ text: "\ud800" }] }, 422, { path: "say.text" }],
      ["say", { version }, 422, { detail: "say takes 1 argument (the payload of say), but was given 0." }],
      ["say", { arguments: [{ text: "x" }, "bob"] }, 422, { path: "arguments" }],
      ["say", { arguments: { text: "x" } }, 422, { path: "arguments" }],
      ["say", { arguments: [{ text: "x" }], version: String(version) }, 422, { path: "version" }],
      ["say", { arguments: [{ text: "x" }], verison: 1 }, 422, { path: "verison" }],
    ];
    for (const [name, body, status, members] of refusals)
      expectProblem(await speaker.move(name, body), status, members);
    expect((await speaker.move("say", { arguments: [{ text: "fine" }], version })).status).toBe(200);
    await listener.play("stop");
    expect(said(await listener.end())).toEqual(["fine"]);
  });

  test("a poll gets an event together with the moves that it opens", async () => {
    const { gateway } = network();
    const [ada, shop] = [
      await gateway("purchase", "Buyer", "ada", options()),
      await gateway("purchase", "Seller", "shop"),
    ];
    const purchase = await ada.begin({ Seller: "shop", Advisor: "bob" });
    const waiting = purchase.poll((await purchase.play("request", { item: "kettle" })).version);
    await (await shop.next()).play("quote", { price: 40 });
    expect(await waiting).toMatchObject({ events: [{ message: "quote" }], moves: ["ask", "accept", "reject"] });
  });

  test("a protocol that calls itself loses no event, and counts every message", async () => {
    const spec = `protocol Nest(A, B) {
      message say(text: string); message enough
      initial state Start { A say to B -> Deeper; A enough to B -> Done }
      state Deeper { call Nest(A, B) { Done -> Back } }
      state Back { A say to B -> Done }
      final Done
    }`;
    const { gateway } = network();
    const [a, b] = [await gateway(spec, "A", "a", options()), await gateway(spec, "B", "b", options())];
    const nest = await a.begin({ B: "b" });
    for (const text of ["1", "2"]) await nest.play("say", { text });
    await nest.play("enough");
    for (const text of ["3", "4"]) await nest.play("say", { text });
    expect([said(await (await b.next()).end()), (await nest.end()).sent]).toEqual([["1", "2", "3", "4"], 5]);
  });
});

test.each([
  ["opens another choice", "Raised"],
  ["leaves the choice open", "Offered"],
])("a move with a version is not made after an event that %s while the store commits", async (_, next) => {
  const spec = `protocol Deal(Seller, Buyer) {
    message offer(price: int); message accept; message refuse
    initial state Start { Seller offer to Buyer -> Offered }
    state Offered { Buyer accept to Seller -> Sold; Buyer refuse to Seller -> Unsold; Seller offer to Buyer -> ${next} }
    state Raised { Buyer accept to Seller -> Sold; Buyer refuse to Seller -> Unsold }
    final Sold, Unsold
  }`;
  let [held, release] = [Promise.resolve(), () => {}];
  const commit = Reflect.get(OpenSqlite.prototype, "commit");
  const spy = vi.spyOn(OpenSqlite.prototype, "commit").mockImplementation(async function (this: OpenSqlite, batch) {
    await held;
    return commit.call(this, batch);
  });
  const { gateway } = network();
  const store = join(project({}), "ada.db");
  const [shop, ada] = [await gateway(spec, "Seller", "shop"), await gateway(spec, "Buyer", "ada", { store })];
  onTestFinished(() => (release(), spy.mockRestore()));
  const selling = await shop.begin({ Buyer: "ada" });
  await selling.play("offer", { price: 1 });
  const buying = await ada.next();
  const { version } = await buying.offers("accept");
  await selling.offers("offer");

  held = new Promise((resolve) => (release = resolve));
  await selling.play("offer", { price: 1000 });
  // Nothing shows that it has arrived until the commit is over.
  await sleep(100);
  const accepting = buying.move("accept", { version });
  await sleep(100);
  release();
  expectProblem(await accepting, 409, { reason: "stale" });
  await buying.play("refuse");
  expect((await selling.end()).final).toBe("Unsold");
});

test.each([
  ["an offer", "", [409, 409]],
  ["a streamed message", "stream", [409, 200]],
])("a move with a version crosses %s on its way, twice", async (_, stream, statuses) => {
  const spec = chat.replace("stream", stream);
  const { gateway } = network();
  const peers: Record<string, string> = {};
  let held: { name: string; send: () => void }[] | undefined;
  async function open(name: string) {
    const socket = await udp({ peers }).open(name);
    const send = socket.send.bind(socket);
    peers[name] = socket.address;
    socket.send = (datagram, to) => {
      const copy = datagram.slice();
      if (held) held.push({ name, send: () => send(copy, to) });
      else send(copy, to);
    };
    return socket;
  }
  const on = (name: string) => ({ network: { name, transport: { open } } });
  const [ann, bob] = [
    await gateway(spec, "Speaker", "ann", on("ann")),
    await gateway(spec, "Listener", "bob", on("bob")),
  ];
  const speaker = await ann.begin({ Listener: "bob" });
  await speaker.play("hello");
  const listener = await bob.next();
  // The choice has outlived an event already, which must not count.
  await speaker.play("say", { text: "0" });
  for (const [count, status] of statuses.entries()) {
    const { version } = await listener.until((state) => said(state).length > count && state.moves.includes("stop"));
    await sleep(100);
    held = [];
    await speaker.play("say", { text: "more" });
    const stopping = listener.move("stop", { version });
    await vi.waitFor(() => expect(held?.map(({ name }) => name)).toContain("bob"), patiently);
    for (const { send } of held.splice(0)) send();
    held = undefined;
    expect((await stopping).status).toBe(status);
  }
  if (stream) return;
  const { version } = await listener.until((state) => said(state).length === 3 && state.moves.includes("stop"));
  await speaker.play("say", { text: "last" });
  const latest = await listener.poll(version);
  expect((await listener.move("stop", { version: latest.version })).status).toBe(200);
});

test("the gateway's agent keeps no second copy of the events", async () => {
  const add = vi.spyOn(EventLog.prototype, "add");
  onTestFinished(() => add.mockRestore());
  const { speaker, listener } = await network().chatting();
  await speaker.play("say", { text: "once" });
  await listener.until((state) => said(state).length === 1);
  expect(add).not.toHaveBeenCalled();
});

test("an event makes a move stale, though it leaves the move open; one without a version is made", async () => {
  const { speaker, listener } = await network().chatting();
  const { version } = await listener.poll();
  await speaker.play("say", { text: "wait" });
  await listener.poll(version);
  expectProblem(await listener.move("stop", { version }), 409, { reason: "stale", moves: ["stop"] });
  expect((await listener.move("stop", { version: null, arguments: null })).status).toBe(200);
});

test.each([
  ["streamed messages", chat, 200],
  [
    "the events of a region",
    chat
      .replace("stream ", "")
      .replace("Listener stop", "interrupt $&")
      .replace("Speaker say to Listener -> Talking", "initial state On { Speaker say to Listener -> On }"),
    200,
  ],
  ["other messages", chat.replace("stream ", ""), 409],
])("a move is tried again while %s overtake each poll", async (_, spec, status) => {
  const { gateway } = network();
  const [ann, bob] = [await gateway(spec, "Speaker", "ann"), await gateway(spec, "Listener", "bob")];
  const speaker = await ann.begin({ Listener: "bob" });
  await speaker.play("hello");
  const listener = await bob.next();
  let count = 0;
  async function overtaken() {
    const { version } = await listener.offers("stop");
    await speaker.play("say", { text: String(++count) });
    await listener.until((state) => said(state).length === count);
    return { version };
  }
  const first = await overtaken();
  for (const body of [first, first]) expectProblem(await listener.move("stop", body), 409, { reason: "stale" });
  expect((await listener.move("stop", await overtaken())).status).toBe(status);
});

test("of two moves that race, one happens and the other is told that it has lost", async () => {
  const spec = `protocol Race(A, B) {
    message go; message mine; message yours
    initial state Start { A go to B -> Racing }
    state Racing { A mine to B -> First; B yours to A -> Second }
    final First, Second
  }`;
  const { gateway } = network();
  const [a, b] = [await gateway(spec, "A", "a"), await gateway(spec, "B", "b")];
  const own = await a.begin({ B: "b" });
  await own.play("go");
  const theirs = await b.next();
  await Promise.all([own.offers("mine"), theirs.offers("yours")]);
  const [mine, yours] = await Promise.all([own.move("mine"), theirs.move("yours")]);
  const [loser, final] = mine.status === 200 ? [yours, "First"] : [mine, "Second"];
  expectProblem(loser, 409, { moves: [], reason: expect.stringMatching(/lost|ended/) });
  expect([(await own.end()).final, (await theirs.end()).final]).toEqual([final, final]);
});

test("a hub says in which dialogue it moves, and is shown whom it can pick", async () => {
  const spec = `protocol Tender(Buyer, Firms[1..], late Bank) {
    message invite(note?: string); message bid; message win(prize: bytes); message lose; message pay
    initial state Asking {
      each firm in Firms with Buyer { Buyer invite to firm then { firm bid to Buyer into Bidders } } -> Choosing
    }
    state Choosing { Buyer win to one winner in Bidders and lose to Bidders - winner -> Paying }
    state Paying { Buyer decides settle then Buyer pay to new Bank -> Paid }
    final Paid
  }`;
  const { gateway } = network();
  const [me, bank] = [await gateway(spec, "Buyer", "me"), await gateway(spec, "Bank", "bank")];
  const firms = [await gateway(spec, "Firms", "x"), await gateway(spec, "Firms", "y")];
  const tender = await me.begin({ Firms: ["x", "y"] });
  const choices = ["x", "y"].map((member) => ({ handler: "invite", members: [member], moves: ["invite"] }));
  expectProblem(await tender.move("invite"), 409, { reason: "ambiguous", choices });
  expect((await tender.move("invite", { member: "y", arguments: [{ note: "for y" }] })).body.choices).toEqual([
    choices[0],
  ]);
  await tender.play("invite");
  const bids = await Promise.all(firms.map((firm) => firm.next()));
  for (const bid of bids) await bid.play("bid");

  expect((await tender.offers("winAndLose")).choices[0].candidates).toEqual({ winAndLose: { winner: ["x", "y"] } });
  const wrong = { path: "winner", pointer: "/arguments/1" };
  for (const pick of ["z", ["x"]])
    expectProblem(await tender.move("winAndLose", { arguments: [{ prize: "" }, pick] }), 422, wrong);
  await tender.play("winAndLose", { prize: "AQI=" }, "y");
  await tender.play("settle");
  expectProblem(await tender.move("pay", { arguments: ["x"] }), 422, { detail: expect.stringMatching(/not new/) });
  expectProblem(await tender.move("pay", { arguments: ["b".repeat(3000)] }), 422, { path: "Bank" });
  await tender.play("pay", "bank");
  expect((await (await bank.next()).end()).final).toBe("Paid");
  expect((await bids[1]!.end()).events.map(({ payload }) => payload)).toEqual([{ note: "for y" }, { prize: "AQI=" }]);
});

test("an interrupt that shares its name with another open move is told apart by its handler", async () => {
  const spec = `protocol Job(Client, Server) {
    message start; message stop
    initial state Idle { Client start to Server -> Busy }
    state Busy with Client {
      interrupt Client stop to Server -> Interrupted
      initial state Calling { call Work(Client, Server) { Over -> Done } }
    }
    final Interrupted, Done
  }
  subprotocol Work(Owner, Worker) {
    message stop
    initial state Working { Owner stop to Worker -> Over }
    final Over
  }`;
  const { gateway } = network();
  const [client] = [await gateway(spec, "Client", "client"), await gateway(spec, "Server", "server")];
  for (const [handler, final] of [
    ["Busy", "Interrupted"],
    ["Working", "Done"],
  ]) {
    const job = await client.begin({ Server: "server" });
    await job.play("start");
    const { version, choices } = await job.until((state) => state.choices.length === 2);
    expect(choices).toContainEqual({ handler: "Busy", members: [], moves: ["stop"], interrupts: true });
    expectProblem(await job.move("stop", { version }), 409, { reason: "ambiguous" });
    expect((await job.move("stop", { version, handler })).status).toBe(200);
    expect((await job.end()).final).toBe(final);
  }
});

test("moves of one name, with one handler's name, are each read with their own types", async () => {
  const spec = `protocol Outer(A, B) {
    message put(value: string)
    initial state Putting { A put to B -> Calling }
    state Calling { call Inner(A, B) { Done -> Done } }
    final Done
  }
  subprotocol Inner(A, B) {
    message put(value: timestamp)
    initial state Putting { A put to B -> Done }
    final Done
  }`;
  const { gateway } = network();
  const [a, b] = [await gateway(spec, "A", "a"), await gateway(spec, "B", "b")];
  const [puts, value] = [await a.begin({ B: "b" }), "2026-03-02T10:14:07+01:00"];
  await puts.play("put", { value });
  expectProblem(await puts.move("put", { arguments: [{ value: "soon" }] }), 422, { path: "put.value" });
  await puts.play("put", { value });
  const { events } = await (await b.next()).end();
  expect(events.map(({ payload }) => payload.value)).toEqual([value, "2026-03-02T09:14:07.000Z"]);
});
