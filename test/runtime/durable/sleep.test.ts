// Conversations that wait in the store: their handles, their cost, and `close`.
import { describe, expect, test } from "vitest";
import { AbandonedError, outside } from "../../../src/runtime/index.js";
import {
  collectGarbage,
  expectAllFinished,
  gate,
  never,
  NO_STORE,
  order,
  ORDER_CAST,
  resuming,
  Review,
  serving,
  SHIPPED,
  SILENCE,
  World,
} from "./support.js";

/** A review that has been submitted, in which both choose through handles. */
async function review(world: World, handlers = {}) {
  const roles = {
    editor: Review.Editor(world.handlers({ Reviewing: outside, ...handlers })),
    author: Review.Author(world.handlers({ Drafting: outside, Reviewing: outside })),
  };
  const editor = await world.add("editor", serving(roles.editor));
  const author = await world.add("author", resuming(roles.author));
  const submit = async (key = "k") => {
    const draft = await world.settle(author.agent.begin(roles.author, { roles: { Editor: "editor" }, key }));
    await world.settle(draft.send.submit());
    return draft;
  };
  const attach = (name: string, target) => world.settle(world.nodes[name]!.agent.attach(roles[name], target));
  return { editor, author, submit, attach };
}

async function eventsOf(handle) {
  const events: string[] = [];
  for await (const { message } of handle.events) events.push(message);
  return events;
}

describe("a handle", () => {
  test("works across sleep, and hears of what wakes its conversation", async () => {
    const world = new World();
    const { author, editor, submit, attach } = await review(world);
    const draft = await submit();
    const [events, statuses] = [eventsOf(draft), [] as string[]];
    await world.run(SILENCE);
    const desk = await attach("editor", draft.id);
    draft.subscribe(() => statuses.push(draft.snapshot().status));
    await world.run(SILENCE);
    expect([await author.rows(), await editor.rows()]).toMatchObject([[{ awake: false }], [{ awake: false }]]);
    expect([draft.moves, desk.moves]).toEqual([["withdraw"], ["approve"]]);
    await world.settle(desk.send.approve({ note: "fine" }));
    expect(await world.settle(draft.outcome)).toMatchObject({
      final: "Approved",
      data: { log: ["submit", "approve"] },
    });
    expect([await world.settle(events), statuses.at(-1), draft.moves]).toEqual([["submit", "approve"], "ended", []]);
  });

  test("is found after a restart by id or by key, and after the end", async () => {
    const world = new World();
    const { author, editor, submit, attach } = await review(world);
    const { id } = await submit();
    await world.run(SILENCE);
    author.program = editor.program = () => {};
    await author.restart();
    await editor.restart();
    await world.run(SILENCE);
    const [draft, desk] = [await attach("author", { key: "k" }), await attach("editor", id)];
    expect([draft.id, draft.moves, desk.moves, editor.agent.stats().conversations.parked]).toEqual([
      id,
      ["withdraw"],
      ["approve"],
      0,
    ]);
    await world.settle(draft.send.withdraw());
    expect(await world.settle(desk.outcome)).toMatchObject({ final: "Withdrawn" });
    await expectAllFinished(world);

    await author.restart();
    for (const target of [id, { key: "k" }]) {
      const over = await attach("author", target);
      expect(over.snapshot()).toMatchObject({ status: "ended", final: "Withdrawn", moves: [] });
      expect(await over.outcome).toMatchObject({ data: { log: ["submit", "withdraw"] } });
      await expect(world.settle(over.send.withdraw())).rejects.toMatchObject({ reason: "ended" });
    }
    await expect(attach("author", { key: "other" })).rejects.toThrow(
      /no conversation as Review.Author with the key "other"/,
    );
    await expect(attach("author", "0".repeat(32))).rejects.toThrow(/has no conversation/);
  });

  test("shows a move, and resolves its `send`, only once that is committed", async () => {
    const world = new World();
    const { author, submit } = await review(world);
    const draft = await submit();
    await world.run(100);
    let [sent, failures] = [false, 0];
    author.store.fault = (call) => (call === "commit" ? (failures++, new Error("full")) : undefined);
    const sending = draft.send.withdraw().then(() => (sent = true));
    await world.run(2 * SILENCE);
    expect([failures > 0, sent, draft.snapshot().status, draft.snapshot().event.message]).toEqual([
      true,
      false,
      "open",
      "submit",
    ]);
    author.store.fault = undefined;
    await world.settle(sending);
    await author.restart(0);
    expect(await world.outcomes()).toEqual({
      author: "Withdrawn: submit withdraw",
      editor: "Withdrawn: submit withdraw",
    });
  });

  test("waits with its `send` while the holder of the floor is down, and can lose", async () => {
    const world = new World();
    const { author, submit, attach } = await review(world);
    const draft = await submit();
    await world.run(100);
    const desk = await attach("editor", draft.id);
    world.network.partition("author");
    await world.settle(draft.send.withdraw());
    const sending = desk.send.approve({ note: "" }).catch(({ reason }) => reason);
    await author.restart(3 * SILENCE);
    world.network.heal();
    expect(["lost", "ended"]).toContain(await world.settle(sending));
    expect(await world.settle(desk.outcome)).toMatchObject({ final: "Withdrawn" });
  });

  test("aborts a conversation that sleeps", async () => {
    const world = new World();
    const draft = await (await review(world)).submit();
    await world.run(SILENCE);
    draft.abort("no longer");
    expect(await world.outcomes()).toEqual({ author: "aborted by author", editor: "aborted by author" });
    expect(draft.snapshot().status).toBe("abandoned");
  });

  test("is collected when it is dropped, but an outcome that is awaited still comes", async () => {
    const world = new World();
    const { submit, attach } = await review(world);
    const drop = async (key: string, use: (handle) => unknown) => {
      const handle = await submit(key);
      return { id: handle.id, kept: use(handle), snapshot: new WeakRef(handle.snapshot()) };
    };
    const finals: string[] = [];
    const dropped = await drop("dropped", () => {});
    const awaited = await drop("awaited", ({ outcome }) => void outcome.then(({ final }) => finals.push(final)));
    await world.run(SILENCE);
    await collectGarbage();
    expect(dropped.snapshot.deref()).toBeUndefined();
    await world.settle((await attach("editor", awaited.id)).send.approve({ note: "" }));
    await world.run(SILENCE);
    expect(finals).toEqual(["Approved"]);
  });
});

describe("a conversation that sleeps", () => {
  test("holds no data in memory, nor the input of its `start`", async () => {
    const world = new World();
    const kept: WeakRef<object>[] = [];
    const keep = (value) => (kept.push(new WeakRef(value)), value);
    const init = () => keep({ log: [] });
    const { buyer, roles } = await order(world, { buyer: { init }, shop: { init }, bank: { init, Charging: outside } });
    buyer.tell(buyer.agent.start(roles.buyer, { roles: ORDER_CAST, input: keep({ cart: [] }) }));
    await world.run(100);
    await collectGarbage();
    expect(kept.map((one) => one.deref() !== undefined)).toEqual(Array(7).fill(true));
    await world.run(SILENCE);
    await collectGarbage();
    expect(kept.map((one) => one.deref() !== undefined)).toEqual(Array(7).fill(false));
  });

  test.each([
    ["with stores", {}],
    ["with no stores", NO_STORE],
  ])("costs no call of the store, among peers %s", async (_, options) => {
    const world = new World();
    const { shop } = await order(world, { bank: { Charging: outside } }, { buyer: options, bank: options });
    await world.run(2 * SILENCE);
    const calls: string[] = [];
    shop.store.fault = (call) => void calls.push(call);
    await world.run(50 * SILENCE);
    expect([calls, await shop.rows()]).toMatchObject([[], [{ status: "open", awake: false }]]);
  });

  test("is not read at a restart", async () => {
    const world = new World();
    const { shop } = await order(world, { bank: { Charging: outside } });
    await world.run(2 * SILENCE);
    const [before] = await shop.rows();
    await shop.restart();
    await world.run(2 * SILENCE);
    expect(await shop.rows()).toEqual([before]);
  });
});

describe("close", () => {
  test("abandons nothing, and rejects what waits with a plain error", async () => {
    const world = new World();
    const Charging = gate("paid");
    const { buyer, shop, bank, roles } = await order(world, { bank: { Charging } });
    await world.run(100);
    const handle = await world.settle(buyer.agent.attach(roles.buyer, { key: "k" }));
    const waiting = [buyer.agent.start(roles.buyer, { roles: ORDER_CAST, key: "k" }), handle.outcome].map((one) =>
      one.catch((error) => error),
    );
    for (const node of [buyer, shop, bank]) await node.close();
    for (const error of await world.settle(Promise.all(waiting))) {
      expect(error.message).toBe("buyer has closed. What it has saved goes on when it is back.");
      expect(error).not.toBeInstanceOf(AbandonedError);
    }
    expect([await shop.rows(), await bank.rows()]).toMatchObject([
      [{ status: "open", awake: false }],
      [{ status: "open" }],
    ]);
    Charging.open();
    for (const node of [buyer, shop, bank]) await node.restart(5 * SILENCE);
    expect(await world.outcomes()).toEqual(SHIPPED);
  });

  test.each([
    [500, 1],
    [5000, 2],
  ])("lets an observer of %d ms run %d times in all", async (time, runs) => {
    const world = new World();
    const signals: AbortSignal[] = [];
    const slow = ({ conversation }) => (signals.push(conversation.signal), world.network.sleep(time));
    const { shop } = await order(world, { shop: { on: { order: slow } } });
    await world.until(() => signals.length);
    const began = world.now;
    await shop.close();
    expect(world.now - began).toBeLessThan(1500);
    await shop.restart();
    expect([await world.outcomes(), signals.length]).toEqual([SHIPPED, runs]);
    expect(signals[0]!.aborted).toBe(true);
  });

  test("at any moment loses nothing and repeats no observer", async () => {
    for (const name of ["buyer", "shop", "bank"])
      for (let time = 0; time < 20; time += 3) {
        const world = new World();
        await order(world);
        await world.run(time);
        await world.nodes[name]!.close();
        await world.nodes[name]!.restart();
        expect(await world.outcomes(), `${name} at ${time}`).toEqual(SHIPPED);
        expect(
          world.calls.filter(({ what }) => /^(on|sent) /.test(what)),
          `${name} at ${time}`,
        ).toHaveLength(8);
      }
  });

  test("returns while the store fails, and while the peers are down", async () => {
    const world = new World();
    const { buyer, shop, bank } = await order(world);
    const point = shop.atCommit("before", { view: "Charging" }, () => {
      shop.store.fault = (call) => (call === "close" ? undefined : new Error("down"));
      buyer.crash();
      bank.crash();
    });
    await world.until(() => point.hits);
    await world.run(100);
    await shop.close();
    shop.store.fault = undefined;
    for (const node of [buyer, shop, bank]) await node.restart();
    expect(await world.outcomes()).toEqual(SHIPPED);
  });

  test("of an agent with no store abandons, and a durable peer that is up is told", async () => {
    const world = new World();
    const { buyer, shop, bank } = await order(world, { bank: { Charging: never } }, { bank: NO_STORE });
    await world.run(SILENCE);
    await bank.close();
    expect(await world.outcomes([buyer, shop], SILENCE)).toEqual({
      shop: "closed by bank",
      buyer: "closed by someone",
    });
  });
});
