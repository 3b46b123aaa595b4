// Callers, peers and the store meeting at awkward moments, and what peers can send that is legal but unusual.
import { expect, test } from "vitest";
import { Kind, writeEnvelope, writeGreeting } from "../../../src/runtime/durable/packages.js";
import { tagOf } from "../../../src/runtime/core/packages.js";
import { outside } from "../../../src/runtime/index.js";
import { Ask, gate, load, never, NO_STORE, resuming, Review, serving, SILENCE, starting, World } from "./support.js";

const { Poke, Pay, Post } = await load(`
protocol Poke(X, Y) {
  message hello; message poke; message go; message stop
  initial state Start { Y hello to X -> First }
  state First { X go to Y -> Done; Y poke to X -> Second }
  state Second { X go to Y -> Done; Y stop to X -> Stopped }
  final Done, Stopped
}
protocol Post(A, B) {
  message post(body: json); message seen
  initial state Start { A post to B -> Posted }
  state Posted { B seen to A -> Seen }
  final Seen
}
protocol Pay(A, B) {
  message pay(cents: int); message paid
  initial state Start { A pay to B -> Paying }
  state Paying { B paid to A -> Paid }
  final Paid
}`);

/** A store whose calls wait while it is shut. */
function slowStore(world: World) {
  let wait: Promise<void> | undefined;
  let open = () => {};
  const store = world.newStore(async () => await wait);
  return {
    store,
    shut: () => void (wait ??= new Promise((resolve) => (open = resolve))),
    open: () => ((wait = undefined), open()),
  };
}

const asking = (world: World, more = {}) => Ask.A(world.handlers({ Start: "ask", Asked: "expire", ...more }));
const author = (world: World) => Review.Author(world.handlers({ Drafting: "submit", Reviewing: outside }));

test("an ack that comes during the commit that puts a conversation to sleep leaves no second copy", async () => {
  const world = new World();
  const [near, far] = [slowStore(world), slowStore(world)];
  const editing = Review.Editor(world.handlers({ Reviewing: outside }));
  const editor = await world.add("editor", serving(editing), { store: far.store });
  const writer = await world.add("author", resuming(author(world)), { store: near.store });
  editor.atCommit("before", { status: "open" }, far.shut);
  const sleeping = writer.atCommit("before", { awake: false }, near.shut);
  const draft = await world.settle(writer.agent.begin(author(world), { roles: { Editor: "editor" } }));
  await world.until(() => sleeping.hits);
  far.open();
  await world.until(() => world.seen({ from: "editor", kind: "ack" }).length);
  await world.run(3);
  near.open();
  await world.run(3);
  draft.send.withdraw().catch(() => {});
  await world.run(200);
  const versions = writer.batches.flatMap(({ rows }) => rows.map(({ version }) => version));
  expect.soft(versions).toEqual([...new Set(versions)]);
  expect(await world.outcomes()).toEqual({
    author: "Withdrawn: submit withdraw",
    editor: "Withdrawn: submit withdraw",
  });
});

test("a package whose read returns after `close` has stopped its conversation is not counted as taken", async () => {
  const world = new World();
  const near = slowStore(world);
  const Reviewing = gate("approve", { note: "" });
  await world.add("editor", serving(Review.Editor(world.handlers({ Reviewing }))));
  const writer = await world.add("author", starting(author(world), { Editor: "editor" }), { store: near.store });
  await world.run(3000);
  // Anything that claims the row will do: a timer, a probe, or a new link.
  const { stored } = writer.agent.storage;
  near.store.fault = (call, moment) => (call === "claimDue" && moment === "before" ? near.shut() : undefined);
  stored.due.claim(Infinity);
  await world.run(10);
  Reviewing.open();
  await world.run(50);
  near.store.fault = (call, moment) => (call === "read" && moment === "before" ? near.shut() : undefined);
  near.open();
  await world.run(10);
  const closed = writer.agent.close();
  await world.run(10);
  near.store.fault = undefined;
  near.open();
  await world.settle(closed);
  await writer.close();
  await writer.restart();
  expect(await world.outcomes()).toEqual({ author: "Approved: submit approve", editor: "Approved: submit approve" });
});

test("`attach` before `serve` does not run the role without the input of that `serve`", async () => {
  const world = new World();
  const editing = Review.Editor({
    init: (services) => ({ services }),
    Reviewing: outside,
    sent: { approve: ({ data }) => data.services.mail() },
  });
  const serve = serving(editing, { input: { mail() {} } });
  const editor = await world.add("editor", serve);
  await world.add("author", starting(author(world), { Editor: "editor" }));
  await world.run(3000);
  const [{ id }] = await editor.rows();
  editor.program = () => {};
  await editor.restart();
  await expect(world.settle(editor.agent.attach(editing, id))).rejects.toThrow("serve Review.Editor first");
  serve(editor.agent, editor);
  const desk = await world.settle(editor.agent.attach(editing, id));
  await world.settle(desk.send.approve({ note: "" }));
  expect((await world.outcomes()).editor).toBe("Approved:");
});

test("`attach` before `serve` does not swallow an outcome that has not been told", async () => {
  const world = new World();
  const editing = Review.Editor(world.handlers({ Reviewing: ({ send }) => send.approve({ note: "" }) }));
  const editor = await world.add("editor", (agent) => agent.serve(editing, { onOutcome: never }));
  await world.add("author", starting(author(world), { Editor: "editor" }));
  await world.run(3000);
  const [{ id }] = await editor.rows();
  editor.program = () => {};
  await editor.restart();
  await world.settle(editor.agent.attach(editing, id));
  serving(editing)(editor.agent, editor);
  await world.run(SILENCE);
  expect(editor.told).toEqual(["Approved: submit approve"]);
});

test("an operator's abort, made while the agent is down, runs `end` if the role comes within the first second", async () => {
  const world = new World();
  const editing = Review.Editor(world.handlers({ Reviewing: outside }));
  const editor = await world.add("editor", serving(editing));
  await world.add("author", starting(author(world), { Editor: "editor" }));
  await world.run(3000);
  editor.crash();
  const [{ tag }] = await editor.rows();
  await editor.store.inspect().request(tag, { type: "abort", reason: "" });
  editor.program = (agent, node) => world.clock.after(20, () => serving(editing)(agent, node));
  await editor.restart();
  await world.run(SILENCE);
  expect({ ends: world.keys("editor", "end").length, told: editor.told }).toEqual({
    ends: 1,
    told: ["aborted by editor"],
  });
});

test("the handlers of two views do not share a key", async () => {
  const world = new World();
  const First = gate("poke");
  const x = await world.add("x", serving(Poke.X(world.handlers({ First: never, Second: never }))));
  await world.add("y", starting(Poke.Y(world.handlers({ Start: "hello", First, Second: never })), { X: "x" }));
  await world.run(100);
  First.open();
  await world.run(100);
  await x.restart();
  await world.run(100);
  expect(world.keys("x", "Second")).toHaveLength(1);
  expect(world.keys("x", "Second")).not.toEqual(world.keys("x", "First"));
});

test("a handler that is tried again does not see a message that is not committed", async () => {
  const world = new World();
  const First = gate("poke");
  const seen: string[] = [];
  const flaky = ({ event }) => {
    seen.push(event.message);
    throw new Error("not yet");
  };
  const x = await world.add("x", serving(Poke.X({ First: flaky, Second: flaky }), { retry: { delay: 500 } }));
  await world.add("y", starting(Poke.Y(world.handlers({ Start: "hello", First, Second: never })), { X: "x" }));
  await world.run(100);
  const poked = ({ rows }) => rows.some(({ summary }) => summary.view.includes("Second"));
  const full = x.atCommit("before", poked, () => (x.store.fault = () => new Error("full")));
  First.open();
  await world.run(1000);
  expect(full.hits).toBe(1);
  expect(seen).not.toContain("poke");
});

test("a package that cannot be read, and is held back behind an overdue deadline, throws nothing", async () => {
  const world = new World();
  const b = await world.add("b", serving(Ask.B(world.handlers({ Asked: outside }))));
  const a = await world.add("a", starting(asking(world), { B: "b" }));
  await world.run(3000);
  const [{ id }] = await a.rows();
  a.crash();
  await world.run(61_000);
  // It answers no question, so the catch-up lasts.
  b.store.fault = () => new Error("full");
  await a.start();
  await world.run(200);
  const channel = a.agent.storage.stored.awake.get(tagOf(id)).channels.get("b");
  const { link } = b.agent.storage.peers.all.get("a");
  const [number, content] = [channel.received + 1, Uint8Array.of(1)];
  writeEnvelope(link.begin(), {
    kind: Kind.numbered,
    tag: tagOf(id),
    flags: 0,
    commits: 0,
    receipt: 0,
    number,
    age: 0,
    content,
  });
  link.commit(false, 0);
  await world.run(SILENCE);
});

test("a greeting with the largest epoch does not keep the agent from starting again", async () => {
  const world = new World();
  const b = await world.add("b", serving(Ask.B(world.handlers({ Asked: "answer" }))));
  const a = await world.add("a", () => {}, NO_STORE);
  const link = a.agent.endpoint.link("b");
  writeGreeting(link.begin(), {
    identity: "x",
    patience: 0,
    epoch: 2 ** 53 - 1,
    commits: 0,
    knows: "other",
    seen: 0,
    seenIn: 0,
    forgotBelow: 0,
  });
  link.commit(false, 0);
  await world.run(100);
  await b.restart();
});

test("peers without a store that have come and gone are forgotten", async () => {
  const world = new World();
  const b = await world.add("b", serving(Ask.B(world.handlers({ Asked: "answer" }))), { retention: 1000 });
  for (let count = 0; count < 20; count++) {
    const client = await world.add(`client-${count}`, starting(asking(world), { B: "b" }), NO_STORE);
    await world.outcomes([client]);
    await client.close();
  }
  await world.run(100 * SILENCE);
  expect(await b.rows()).toEqual([]);
  expect({ kept: b.agent.storage.peers.all.size, stored: b.store.snapshot().tables.survey().peers.length }).toEqual({
    kept: 0,
    stored: 0,
  });
});

test("a store that fails to close leaves no `start` pending", async () => {
  const world = new World();
  await world.add("editor", serving(Review.Editor(world.handlers({ Reviewing: outside }))));
  const writer = await world.add("author");
  let settled = false;
  writer.agent.start(author(world), { roles: { Editor: "editor" } }).catch(() => (settled = true));
  await world.run(100);
  writer.store.fault = (call) => (call === "close" ? new Error("disk") : undefined);
  await world.settle(writer.agent.close()).catch(() => {});
  await world.run(SILENCE);
  expect({ settled, stopped: writer.agent.storage.peers.stopped }).toEqual({ settled: true, stopped: true });
});

test("without a store, `resume` hears how a later `start` ends", async () => {
  const world = new World();
  await world.add("b", serving(Ask.B(world.handlers({ Asked: "answer" }))), NO_STORE);
  const a = await world.add("a", resuming(asking(world)), NO_STORE);
  await world.settle(a.agent.start(asking(world), { roles: { B: "b" } }));
  await world.run(100);
  expect(a.told).toEqual(["Answered: ask answer"]);
});

test("`conversation.signal` does not abort before the abandonment is committed", async () => {
  const world = new World();
  let signal: AbortSignal | undefined;
  const Asked = ({ conversation }) => ((signal = conversation.signal), never());
  const b = await world.add("b", serving(Ask.B(world.handlers({ Asked }))));
  const controller = new AbortController();
  await world.add("a", starting(asking(world), { B: "b" }, { signal: controller.signal }));
  await world.run(100);
  b.store.fault = (call) => (call === "commit" ? new Error("full") : undefined);
  controller.abort();
  await world.run(100);
  expect(signal?.aborted).toBe(false);
});

test("a `start` whose signal aborts while the store is down rejects at once", async () => {
  const world = new World();
  await world.add("b", serving(Ask.B(world.handlers({ Asked: "answer" }))));
  const a = await world.add("a");
  await world.run(100);
  a.store.fault = () => new Error("down");
  const controller = new AbortController();
  a.tell(a.agent.start(asking(world), { roles: { B: "b" }, signal: controller.signal }));
  await world.run(100);
  controller.abort();
  await world.run(SILENCE);
  const meanwhile = a.told.length + world.logged.filter((line) => line.includes("Abort")).length;
  a.store.fault = undefined;
  await world.run(SILENCE);
  expect({ meanwhile, asked: world.keys("b", "on ask").length }).toEqual({ meanwhile: 1, asked: 0 });
});

test("an agent whose store is down does not poll for its debts", async () => {
  const world = new World();
  const b = await world.add("b", serving(Ask.B(world.handlers({ Asked: outside }))));
  b.atCommit("after", { status: "open" }, () => (b.store.fault = () => new Error("full")));
  await world.add("a", starting(asking(world), { B: "b" }));
  await world.run(1000);
  const { debts } = b.agent.storage.stored;
  const add = debts.add.bind(debts);
  let polls = 0;
  debts.add = (debtor) => (polls++, add(debtor));
  await world.run(10_000);
  expect(polls).toBeLessThan(100);
});

test.each([false, true])("a peer has its whole patience, whether or not it crashed long ago (%s)", async (crashed) => {
  const world = new World();
  const patience = 200 * SILENCE;
  const b = await world.add("b", serving(Pay.B({ Paying: ({ send }) => send.paid() })), { patience });
  const a = await world.add("a", () => {}, { patience });
  const pay = () => a.agent.start(Pay.A({ Start: ({ send }) => send.pay({ cents: 1 }) }), { roles: { B: "b" } });
  await world.settle(pay());
  await world.run(SILENCE / 2);
  // No conversation is open, so nothing makes the two meet again.
  if (crashed) await b.restart(50 * SILENCE);
  await world.run(2 * patience);
  b.bounce(3 * SILENCE);
  a.tell(pay());
  expect(await world.outcomes([a])).toEqual({ a: "Paid:" });
});

test("a `start` hears of the abort of its damaged conversation", async () => {
  const world = new World();
  await world.add("editor", serving(Review.Editor(world.handlers({ Reviewing: outside }))));
  const writer = await world.add("author", starting(author(world), { Editor: "editor" }));
  await world.run(3000);
  const [{ tag }] = await writer.rows();
  const snapshot = writer.store.snapshot();
  snapshot.tables.change(snapshot.tables.rows.get(tag), { pieces: [] });
  writer.store.restore(snapshot);
  await writer.store.inspect().request(tag, { type: "abort", reason: "" });
  await world.run(SILENCE);
  expect(await writer.rows()).toMatchObject([{ status: "abandoned" }]);
  expect(writer.told).toEqual(["aborted by author"]);
});

const posting = (body: unknown) => starting(Post.A({ Start: ({ send }) => send.post({ body }) }), { B: "b" });

// It also ends in an unhandled rejection, which would kill a process.
test("a payload as deep as the wire allows can be saved", async () => {
  const world = new World();
  let body: unknown = 1;
  for (let depth = 0; depth < 999; depth++) body = [body];
  await world.add("b", serving(Post.B({ on: { post() {} }, Posted: ({ send }) => send.seen() })));
  await world.add("a", posting(body), NO_STORE);
  expect(await world.outcomes()).toEqual({ a: "Seen:", b: "Seen:" });
});

test("an observer may put an instance of a class into its payload", async () => {
  const world = new World();
  const post = ({ payload }) => void (payload.body = new URL(payload.body));
  await world.add("b", serving(Post.B({ on: { post }, Posted: ({ send }) => send.seen() })));
  await world.add("a", posting("mailto:ann"));
  expect(await world.outcomes()).toEqual({ a: "Seen:", b: "Seen:" });
});

test.each(["a crash", "a throw"])(
  "an observer that is repeated after %s has the payload that was sent",
  async (how) => {
    const world = new World();
    const post = async ({ data, payload }) => {
      data.log.push(payload.body.shift());
      if (how === "a throw" && calls++ === 0) throw new Error("not yet");
      if (how === "a crash" && b.lives === 1) await never();
    };
    let calls = 0;
    const role = Post.B({ init: () => ({ log: [] }), on: { post }, Posted: ({ send }) => send.seen() });
    const b = await world.add("b", serving(role, { retry: true }));
    await world.add("a", posting(["first", "second"]));
    await world.run(100);
    if (how === "a crash") await b.restart();
    expect((await world.outcomes()).b).toBe("Seen: first");
  },
);

test("a row that falls asleep in the commit of a greeting is woken to repeat what has no receipt", async () => {
  const world = new World();
  const near = slowStore(world);
  const editor = await world.add("editor", serving(Review.Editor(world.handlers({ Reviewing: outside }))));
  const writer = await world.add("author", starting(author(world), { Editor: "editor" }), { store: near.store });
  const lost = editor.atCommit("before", { status: "open" }, () => editor.crash());
  await world.until(() => lost.hits);
  await world.run(200);
  // A read keeps the store busy until both the greeting and the time to sleep have come.
  near.shut();
  writer.agent.attach(author(world), "0".repeat(32)).catch(() => {});
  await editor.start();
  await world.run(SILENCE);
  const sleeping = writer.atCommit("after", { awake: false }, () => {});
  near.open();
  await world.until(() => sleeping.hits);
  const { rows, peers } = writer.batches.at(-1)!;
  expect(peers).toMatchObject([{ name: "editor" }]);
  expect(rows[0]!.summary.checkAt! - world.origin - world.now).toBeLessThanOrEqual(2 * SILENCE);
});
