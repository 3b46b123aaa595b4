import { expect, test } from "vitest";
import { Answer } from "../../generated/model-answer.js";
import { Purchase } from "../../generated/purchase.js";
import { chat, expectProblem, network, said } from "./support.js";

test("a program opens a conversation with agents that run generated code", async () => {
  const { gateway, agent } = network();
  (await agent("shop")).serve(Purchase.Seller({ quote: ({ send }) => send.quote({ price: 40 }) }));
  const ada = await gateway("purchase", "Buyer", "ada");
  const purchase = await ada.begin({ Seller: "shop", Advisor: "bob" });
  expect((await ada.get("/conversations")).body.conversations).toEqual([{ id: purchase.id }]);
  const first = await purchase.poll();
  expect(first).toMatchObject({ version: 1, events: [], moves: ["request"], final: null });

  expect((await purchase.move("request", { arguments: [{ item: "kettle" }], version: 1 })).status).toBe(200);
  const { version, events, moves } = await purchase.offers("accept");
  expect([events, moves]).toEqual([
    [{ from: "shop", message: "quote", payload: { price: 40 } }],
    ["ask", "accept", "reject"],
  ]);
  expect((await purchase.move("accept", { version })).status).toBe(200);
  expect(await purchase.end()).toMatchObject({ status: "ended", final: "Sold", moves: [], events, sent: 2 });
  expect((await ada.get("/conversations")).body.conversations).toEqual([]);
});

test("a program streams to generated code, with the version of each answer", async () => {
  const { gateway, agent } = network();
  const model = await gateway("model-answer", "Model", "model");
  const reader = Answer.Reader({
    init: () => new Array<string>(),
    Idle: ({ send }) => send.prompt({ turns: [], maxTokens: 99 }),
    Asked: ({ pass }) => pass(),
    Thinking: ({ pass }) => pass(),
    Writing: ({ pass }) => pass(),
    UsingTool: ({ send }) => send.cancel(),
    on: { token: ({ data, payload }) => data.push(payload.text) },
  });
  const outcome = (await agent("ada")).start(reader, { roles: { Model: "model" } });
  const answer = await model.next();
  let { version } = await answer.offers("token");
  const words = Array.from({ length: 50 }, (_, index) => `word${index}`);
  for (const text of words) ({ version } = (await answer.move("token", { arguments: [{ text }], version })).body);
  await answer.play("finish", { reason: "complete", usage: { inputTokens: 0, outputTokens: 50 } });
  expect(await outcome).toMatchObject({ final: "Finished", data: words });
});

test("a poll waits for a change, and gives the events since its version", async () => {
  const { speaker, listener } = await network().chatting();
  const { version } = await listener.poll();
  expect(await listener.poll(version, 0.01)).toMatchObject({ version, events: [], moves: ["stop"], final: null });
  const waiting = listener.poll(version);
  await speaker.play("say", { text: "one" });
  const next = await waiting;
  expect([said(next), next.version > version]).toEqual([["one"], true]);
  await speaker.play("say", { text: "two" });
  expect(said(await listener.poll(next.version))).toEqual(["two"]);
  expect((await listener.poll(0)).events.map(({ message }) => message)).toEqual(["hello", "say", "say"]);
});

test("a move that a timer opens ends a poll, though no event has come", async () => {
  const spec = `protocol Nap(A, B) {
    message doze; message wake(why: string)
    initial state Start { A doze to B -> Dozing }
    state Dozing { after 100ms: B wake to A -> Awake }
    final Awake
  }`;
  const { gateway } = network();
  const [a, b] = [await gateway(spec, "A", "a"), await gateway(spec, "B", "b")];
  await (await a.begin({ B: "b" })).play("doze");
  const nap = await b.next();
  await nap.play("wake", { why: "time" });
  expect((await nap.end()).final).toBe("Awake");
});

test("an abort ends the polls at both ends, and says who and why", async () => {
  const { ann, speaker, listener } = await network().chatting();
  const waiting = [speaker.end(), listener.end()];
  const aborted = await ann.post(`${speaker.path}/abort`, { reason: "bored" });
  const abandoned = { reason: "aborted", agent: "ann", detail: expect.stringContaining("bored") };
  for (const state of [aborted.body, ...(await Promise.all(waiting))])
    expect(state).toMatchObject({ status: "abandoned", final: "(abandoned)", moves: [], abandoned });
  // Nothing is left to wait for.
  expect((await listener.poll(1e9)).events).toEqual([]);
  expectProblem(await listener.move("stop"), 409, { reason: "ended", moves: [], final: "(abandoned)" });
  expect((await ann.post(`${speaker.path}/abort`, {})).body).toEqual(aborted.body);
});

test("a peer that has no address abandons the conversation", async () => {
  const speaker = await (await network().gateway(chat, "Speaker", "ann")).begin({ Listener: "nobody" });
  await speaker.move("hello");
  expect((await speaker.end()).abandoned).toMatchObject({ reason: "unreachable", agent: "nobody" });
});

test("a key gives one conversation, also to requests that come at once and after its end", async () => {
  const ann = await network().gateway(chat, "Speaker", "ann");
  const begin = (key: string) => ann.begin({ Listener: "bob" }, key);
  const [first, again, other] = await Promise.all([begin("a"), begin("a"), begin("b")]);
  await ann.post(`${first.path}/abort`, {});
  expect([again.id, (await begin("a")).id, other.id === first.id]).toEqual([first.id, first.id, false]);
});

test("a conversation that cannot be opened is refused with the field at fault", async () => {
  const { ann, bob } = await network().chatting();
  const refusals: [object, string, RegExp][] = [
    [{}, "roles", /lacks Listener/],
    [{ roles: [] }, "roles", /must be an object/],
    [{ roles: { Listener: "bob", Judge: "joe" } }, "roles", /no role Judge/],
    [{ roles: { Listener: "b".repeat(3000) } }, "roles", /name must be/],
    [{ roles: { Listener: "bob" }, key: "" }, "key", /1 to 256/],
    [{ role: {} }, "role", /try roles/],
  ];
  for (const [body, path, detail] of refusals)
    expectProblem(await ann.post("/conversations", body), 422, { path, detail: expect.stringMatching(detail) });
  expectProblem(await bob.post("/conversations", { roles: { Speaker: "ann" } }), 409, { reason: "not-opener" });
});

test("a poll of the list misses no conversation, even one that has already ended", async () => {
  const spec = "protocol Note(A, B) { message note; initial state Start { A note to B -> Done }; final Done }";
  const { gateway } = network();
  const [a, b] = [await gateway(spec, "A", "a"), await gateway(spec, "B", "b")];
  expect((await b.get("/conversations?after=0&wait=0")).body).toEqual({ version: 0, conversations: [] });
  const waiting = b.next();
  // More than are read at a time.
  const notes = await Promise.all(Array.from({ length: 260 }, () => a.begin({ B: "b" })));
  expect((await a.get("/conversations")).body.conversations).toHaveLength(260);
  for (const note of notes.slice(0, 3)) await note.play("note").then(note.end);
  expect([(await waiting).id, (await b.next()).id, (await b.next()).id]).toEqual(notes.slice(0, 3).map(({ id }) => id));
  expect(await b.conversation(notes[2]!.id).end()).toMatchObject({ final: "Done", events: [{ message: "note" }] });
  const { version, conversations } = (await b.get("/conversations")).body;
  expect([conversations, (await b.get(`/conversations?after=${version}&wait=0`)).body.conversations]).toEqual([[], []]);
});

test("with wait and no version, the list waits until a conversation is open", async () => {
  const ann = await network().gateway(chat, "Speaker", "ann");
  const waiting = ann.get("/conversations?wait=20");
  expect((await ann.get("/conversations?wait=0.02")).body.conversations).toEqual([]);
  const { id } = await ann.begin({ Listener: "bob" });
  for (const { body } of [await waiting, await ann.get("/conversations?wait=20")])
    expect(body.conversations).toEqual([{ id }]);
});

test("one role both opens conversations and is reached by them", async () => {
  const spec = `protocol Call(A, B) {
    message ring; message knock
    initial state Start { A ring to B -> Rung; B knock to A -> Knocked }
    final Rung, Knocked
  }`;
  const { gateway } = network();
  const [a, b] = [await gateway(spec, "A", "a"), await gateway(spec, "B", "b")];
  const [own, theirs] = [await a.begin({ B: "b" }), await b.begin({ A: "a" })];
  await Promise.all([own.play("ring"), theirs.play("knock")]);
  expect([(await a.next()).id, (await a.next()).id]).toEqual([own.id, theirs.id]);
  expect([(await own.end()).final, (await a.conversation(theirs.id).end()).final]).toEqual(["Rung", "Knocked"]);
});

test("a gateway that closes answers its polls, and tells its peers", async () => {
  const { bob, speaker, listener } = await network().chatting();
  const waiting = [
    listener.poll((await listener.poll()).version),
    bob.get(`/conversations?after=${Date.now() + 1000}`),
  ];
  // It is answered after those have arrived.
  await bob.get("/conversations");
  await bob.close();
  expect(await Promise.all(waiting)).toMatchObject([{ abandoned: { reason: "closed" } }, { status: 200 }]);
  expect((await speaker.end()).abandoned).toMatchObject({ reason: "closed", agent: "bob" });
});
