// A store that is restored from a backup, where its peer crashes or the two have lost touch.
import { expect, test } from "vitest";
import { outside } from "../../../src/runtime/index.js";
import { gate, load, resuming, Review, serving, SILENCE, starting, World } from "./support.js";

const { Brief, Note, Tell } = await load(`
protocol Brief(Boss, Clerk, Expert) {
  message brief; message go; message skip; message ask; message answer; message bye; message done
  initial state Start { Boss brief to Expert then Boss go to Clerk -> Briefed; Boss skip to Clerk -> Skipped }
  state Briefed { Clerk ask to Expert -> Answering }
  state Answering { Expert answer to Clerk -> Closing }
  state Skipped { Clerk ask to Expert then Clerk bye to Expert -> Closing }
  state Closing { Clerk done to Boss -> Done }
  final Done
}
protocol Note(A, B) {
  message note
  initial state Start { A note to B -> Noted }
  state Noted { B decides file -> Filed }
  final Filed
}
protocol Tell(A, B) {
  message tell
  initial state Start { A tell to B -> Told }
  final Told
}`);

test.each(["stays up", "crashes", "closes"])(
  "an opening is not taken twice by a peer that %s between its receipt and its end",
  async (how) => {
    const world = new World();
    let backup;
    const note = () => void (backup ??= a.store.snapshot());
    const b = await world.add("b", serving(Note.B(world.handlers({ Noted: outside, on: { note } }))), { retention: 0 });
    const noter = Note.A(world.handlers({ Start: "note" }));
    const a = await world.add("a", starting(noter, { B: "b" }));
    await world.run(SILENCE);
    a.crash();
    if (how === "closes") await b.close();
    if (how !== "stays up") await b.restart();
    const [{ id }] = await b.rows();
    const handle = await world.settle(b.agent.attach(Note.B(world.handlers({ Noted: outside })), id));
    await world.settle(handle.send.file());
    await world.run(2 * SILENCE);
    expect(await b.rows()).toEqual([]);

    a.store.restore(backup);
    await a.start();
    await world.run(3 * SILENCE);
    expect(world.keys("b", "on note")).toHaveLength(1);
  },
);

test.each([false, true])("a rollback abandons as restarted; the peer crashes in the handshake: %s", async (crashes) => {
  const world = new World();
  const editor = await world.add("editor", serving(Review.Editor(world.handlers({ Reviewing: outside }))));
  const Drafting = gate("submit");
  const author = await world.add(
    "author",
    starting(Review.Author(world.handlers({ Drafting, Reviewing: outside })), { Editor: "editor" }),
  );
  await world.run(100);
  const backup = author.store.snapshot();
  Drafting.open();
  await world.run(SILENCE);
  author.crash();
  author.store.restore(backup);
  if (crashes)
    editor.atCommit(
      "before",
      ({ peers }) => peers.length > 0,
      () => editor.bounce(),
    );
  await author.start();
  expect(await world.outcomes()).toEqual({ author: "restarted by author", editor: "restarted by author" });
});

test.each([false, true])(
  "a rollback is found; the agent had given its peer up since the backup: %s",
  async (gaveUp) => {
    const world = new World();
    const options = { patience: 4 * SILENCE, retention: 0 };
    const b = await world.add(
      "b",
      (agent, node) => {
        agent.serve(Tell.B(world.handlers()), node.report);
        agent.serve(Review.Editor(world.handlers({ Reviewing: outside })), node.report);
      },
      options,
    );
    const Start = gate("tell");
    const teller = Tell.A(world.handlers({ Start }));
    const a = await world.add("a", resuming(teller), options);
    a.tell(a.agent.start(teller, { roles: { B: "b" } }));
    await world.run(100);
    const backup = a.store.snapshot();
    Start.open();
    if (gaveUp)
      a.tell(
        a.agent.start(Review.Author(world.handlers({ Drafting: "submit", Reviewing: outside })), {
          roles: { Editor: "b" },
        }),
      );
    await world.run(SILENCE);
    await b.restart(8 * SILENCE);
    await world.run(2 * SILENCE);
    a.crash();
    a.store.restore(backup);
    await a.start();
    await world.run(3 * SILENCE);
    expect(world.keys("b", "on tell")).toHaveLength(1);
  },
);

test.each([false, true])(
  "a conversation begun after a rollback was found works; the restored agent crashes: %s",
  async (crashes) => {
    const world = new World();
    const b = await world.add("b", serving(Tell.B(world.handlers())));
    const a = await world.add("a", serving(Tell.B(world.handlers())));
    const teller = Tell.A(world.handlers({ Start: "tell" }));
    const backup = a.store.snapshot();
    await world.settle(a.agent.start(teller, { roles: { B: "b" } }));
    await world.run(SILENCE);
    a.crash();
    a.store.restore(backup);
    a.store.fault = (call) => (call === "commit" ? new Error("down") : undefined);
    await a.start();
    b.tell(b.agent.start(teller, { roles: { B: "a" } }));
    await world.until(() => b.told.includes("restarted by a"));

    const fresh = b.agent.start(teller, { roles: { B: "a" } });
    fresh.catch(() => {});
    await world.run(100);
    if (crashes) a.crash();
    a.store.fault = undefined;
    if (crashes) await a.restart();
    expect(await world.settle(fresh)).toMatchObject({ final: "Told" });
  },
);

test.each([false, true])(
  "a conversation that an agent has forgotten ends; its peer crashes in the handshake: %s",
  async (crashes) => {
    const world = new World();
    const options = { patience: 10 * SILENCE };
    const Briefed = gate("ask");
    const expert = await world.add("expert", serving(Brief.Expert(world.handlers({ Answering: "answer" }))), options);
    const clerk = await world.add(
      "clerk",
      serving(Brief.Clerk(world.handlers({ Briefed, Skipped: "ask", bye: "bye", Closing: "done" }))),
      options,
    );
    const backup = expert.store.snapshot();
    const briefing = Brief.Boss(world.handlers({ Start: "brief", go: "go" }));
    const boss = await world.add("boss", starting(briefing, { Clerk: "clerk", Expert: "expert" }), options);
    await world.run(SILENCE);
    expert.crash();
    expert.store.restore(backup);
    await expert.start();
    if (crashes)
      boss.atCommit(
        "before",
        ({ peers }) => peers.some(({ name }) => name === "expert"),
        () => boss.bounce(),
      );
    await world.run(4 * SILENCE);
    Briefed.open();
    expect(await world.outcomes([boss, clerk], 100 * options.patience)).toEqual({
      boss: expect.any(String),
      clerk: expect.any(String),
    });
  },
);

test.each([0, 2])("a backup that replaces an empty store is found after giving its peer up %d times", async (times) => {
  const world = new World();
  const options = { patience: 4 * SILENCE, retention: 0 };
  const b = await world.add("b", serving(Tell.B(world.handlers())), options);
  const Start = gate("tell");
  let handler = Start;
  const teller = Tell.A(world.handlers({ Start: (prompt) => handler(prompt) }));
  const a = await world.add("a", resuming(teller), options);
  const { Other } = await load("protocol Other(A, B) { message m; initial state S { A m to B -> E } final E }");
  const other = () =>
    world.settle(a.agent.start(Other.A({ S: ({ send }) => send.m() }), { roles: { B: "b" } })).catch(() => {});
  await other();
  a.tell(a.agent.start(teller, { roles: { B: "b" } }));
  await world.run(100);
  const { store } = a;
  const backup = store.snapshot();
  Start.open();
  await world.run(3 * SILENCE);

  a.crash();
  a.options.store = world.newStore();
  await a.start();
  await other();
  await world.run(SILENCE);
  a.crash();
  b.crash();
  (a.options.store = store).restore(backup);
  handler = gate("tell");
  await a.start();
  for (let count = 0; count < times; count++) await other();
  await b.start();
  await world.run(2 * SILENCE);
  await other();
  handler.open();
  await world.run(3 * SILENCE);
  expect(world.keys("b", "on tell")).toHaveLength(1);
});
