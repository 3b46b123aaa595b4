import { describe, expect, test, vi } from "vitest";
import { MoveError, outside, PayloadError } from "../../../src/runtime/index.js";
import { cast, ending, load, never } from "./support.js";

const { Expense } = await load(`
protocol Expense(Employee, Manager) {
  message submit(amount: int(1..1000)); message note(text: string)
  message approve(note: string); message reject; message withdraw; message expire

  initial state Drafting { Employee submit to Manager -> Reviewing }
  state Reviewing {
    after 1h: Employee expire to Manager -> Expired
    Manager approve to Employee -> Approved
    Manager reject to Employee -> Drafting
    Employee withdraw to Manager -> Withdrawn
    initial state Open { Employee note to Manager -> Open }
  }
  final Approved, Withdrawn, Expired
}`);

const { Tender } = await load(`
protocol Tender(Buyer, Firms[1..]) {
  message invite(lot: int); message bid(price: int); message win; message lose

  initial state Asking {
    each firm in Firms with Buyer { Buyer invite to firm then { firm bid to Buyer into Bidders } } -> Choosing
  }
  state Choosing { Buyer win to one winner in Bidders and lose to Bidders - winner -> Awarded }
  final Awarded
}`);

const { Feed } = await load(`
protocol Feed(Source, Sink) {
  stream message item(n: int, blob?: bytes); message done
  initial state Feeding { Source item to Sink -> Feeding; Source done to Sink -> Done }
  final Done
}`);

const employee = Expense.Employee({ Drafting: outside, Open: outside });
const manager = Expense.Manager({ Open: outside });
const roles = { Manager: "max" };

async function office(options = {}) {
  const { network, agents } = await cast("eve max", options);
  agents.max.serve(manager);
  return { network, eve: agents.eve, max: agents.max };
}

/** Both handles, once the claim has been submitted. */
async function submitted(options = {}, role = employee) {
  const { network, eve, max } = await office({ latency: 10, ...options });
  const e = await eve.begin(role, { roles });
  await e.send.submit({ amount: 5 });
  await network.sleep(100);
  return { network, eve, max, e, m: await max.attach(manager, e.id) };
}

const why = (send: Promise<void>): Promise<string> =>
  send.then(
    () => "sent",
    (error) => (error instanceof MoveError ? error.reason : error.name),
  );

async function all(events: AsyncIterable<{ from: string; message: string }>): Promise<string[]> {
  const seen: string[] = [];
  for await (const { from, message } of events) seen.push(`${from} ${message}`);
  return seen;
}

function until(handle, ready: () => boolean): Promise<void> {
  return new Promise((resolve) => {
    const check = (): void => {
      if (!ready()) return;
      stop();
      resolve();
    };
    const stop = handle.subscribe(check);
    check();
  });
}

describe("send", () => {
  test("plays a whole conversation from both ends", async () => {
    const { eve, max, network } = await office();
    const e = await eve.begin(employee, { roles, input: "claim" });
    expect(e.moves).toEqual(["submit"]);
    await e.send.submit({ amount: 5 });
    expect(e.moves.toSorted()).toEqual(["note", "withdraw"]);
    await network.sleep(100);
    const m = await max.attach(manager, e.id);
    expect(m.snapshot()).toEqual({
      status: "open",
      moves: ["approve", "reject"],
      choices: [{ handler: "Open", members: [], moves: ["approve", "reject"] }],
      event: { message: "submit", from: "eve", payload: { amount: 5 } },
    });
    await m.send.approve({ note: "ok" });
    expect(await all(e.events)).toEqual(["eve submit", "max approve"]);
    expect(await all(m.events)).toEqual(["max approve"]);
    expect(await e.outcome).toEqual({ final: "Approved", finals: ["Approved"], data: "claim" });
    expect(e.snapshot()).toMatchObject({ status: "ended", final: "Approved", moves: [] });
    expect(await why(e.send.withdraw())).toBe("ended");
  });

  test("refuses what is not open or not valid, and the conversation goes on", async () => {
    const { eve } = await office();
    const e = await eve.begin(employee, { roles });
    await expect(e.send.withdraw()).rejects.toThrow(
      "withdraw was not sent: it is not open; the open moves are submit.",
    );
    await expect(e.send.submit({ amount: 0 })).rejects.toThrow(PayloadError);
    await expect(e.send.submit()).rejects.toThrow(PayloadError);
    expect(await why(e.send.submit({ amount: 1 }))).toBe("sent");
  });

  test("does not answer for a handler that is thinking", async () => {
    const { e } = await submitted({}, Expense.Employee({ Drafting: outside, Open: never }));
    expect(e.moves).toEqual([]);
    expect(await why(e.send.withdraw())).toBe("not-open");
  });

  test("waits for a choice that is queued behind init or an observer", async () => {
    const { eve, network } = await office();
    const order: string[] = [];
    const slow = (name: string) => () => network.sleep(50).then(() => order.push(name));
    const role = Expense.Employee({
      init: slow("init"),
      Drafting: outside,
      Open: outside,
      sent: { submit: slow("sent") },
    });
    const e = await eve.begin(role, { roles });
    expect(e.moves).toEqual([]);
    await e.send.submit({ amount: 5 });
    order.push("submitted");
    await e.send.withdraw();
    expect(order).toEqual(["init", "submitted", "sent"]);
  });

  test("can be called by an observer of the same conversation", async () => {
    const { eve, max } = await cast("eve max").then(({ agents }) => agents);
    const role = Expense.Manager({
      Open: outside,
      on: {
        submit: async ({ conversation }) => void (await max.attach(role, conversation.id)).send.approve({ note: "" }),
      },
    });
    max.serve(role);
    const e = await eve.begin(employee, { roles });
    await e.send.submit({ amount: 5 });
    expect(await ending(e.outcome)).toBe("Approved");
  });

  test("takes several at once in order, each in the state that the one before has left", async () => {
    const { e, m } = await submitted();
    const notes = ["a", "b", "c"].map((text) => why(e.send.note({ text })));
    expect(await Promise.all(notes)).toEqual(["sent", "sent", "sent"]);
    const clicks = [m.send.reject(), m.send.reject(), m.send.approve({ note: "" })];
    expect(await Promise.all(clicks.map(why))).toEqual(["sent", "not-open", "not-open"]);
  });

  test("loses to another agent's event, or wins, and both ends agree", async () => {
    const results = new Set<string>();
    for (const headStart of [0, 5, 15, 50]) {
      const { e, m, network } = await submitted();
      const approved = why(m.send.approve({ note: "" }));
      if (headStart > 0) await network.sleep(headStart);
      const withdrawn = why(e.send.withdraw());
      const finals = await Promise.all([ending(e.outcome), ending(m.outcome)]);
      results.add([await approved, (await withdrawn) === "sent", ...finals].join());
    }
    expect([...results]).toEqual(["lost,true,Withdrawn,Withdrawn", "sent,false,Approved,Approved"]);
  });

  test("survives an event that leaves its move possible", async () => {
    const { e, m } = await submitted();
    const sends = [m.send.approve({ note: "" }), e.send.note({ text: "urgent" })];
    expect(await Promise.all(sends.map(why))).toEqual(["sent", "sent"]);
    expect(await all(m.events)).toEqual(["eve note", "max approve"]);
  });

  test("loses to a timer", async () => {
    const { e, m, network } = await submitted();
    await network.sleep(3_600_000 - 105);
    expect(await why(m.send.approve({ note: "" }))).toBe("lost");
    expect(await ending(e.outcome)).toBe("Expired");
  });

  test("rejects when the conversation is abandoned, whether it was given or waited", async () => {
    const { m } = await submitted();
    const sends = [m.send.reject(), m.send.reject()];
    m.abort("enough");
    for (const send of sends)
      await expect(send).rejects.toMatchObject({ reason: "ended", cause: { reason: "aborted" } });
    expect(m.snapshot()).toMatchObject({ status: "abandoned", error: { reason: "aborted" }, moves: [] });
    expect(await all(m.events)).toEqual([]);
  });
});

describe("which choices are open", () => {
  const steps = `
protocol Steps(Client, Worker) {
  message start; message next; message back; message cancel; message remind(n: int)
  initial state Idle { Client start to Worker -> Running }
  state Running {
    Client cancel to Worker -> Cancelled
    initial state First { Worker next to Client -> Second }
    state Second { Worker back to Client -> First; after 1s: Client remind to Worker -> First }
  }
  final Cancelled
}`;

  async function running(handlers: object) {
    const { Steps } = await load(steps);
    const { network, agents } = await cast("c w");
    const worker = Steps.Worker({ First: outside, Second: outside });
    agents.w.serve(worker);
    const client = Steps.Client({ Idle: ({ send }) => send.start(), remind: outside, ...handlers });
    const c = await agents.c.begin(client, { roles: { Worker: "w" } });
    await network.sleep(100);
    const w = await agents.w.attach(worker, c.id);
    return { c, w, network };
  }

  test("a choice does not survive from outside to a handler", async () => {
    const { c, w } = await running({ First: outside, Second: ({ send }) => send.cancel() });
    await w.send.next();
    expect(await Promise.race([ending(c.outcome), until(c, () => c.moves.includes("remind"))])).toBe("Cancelled");
  });

  test("nor from a handler to outside", async () => {
    const signals: AbortSignal[] = [];
    const { c, w, network } = await running({
      First: ({ signal }) => (signals.push(signal), never()),
      Second: outside,
    });
    await w.send.next();
    await network.sleep(100);
    expect([c.moves, signals[0]?.aborted]).toEqual([["cancel"], true]);
  });

  test("a timed move opens when it is due, beside the others", async () => {
    const { c, w, network } = await running({ First: outside, Second: outside });
    await w.send.next();
    await network.sleep(500);
    expect(await why(c.send.remind({ n: 1 }))).toBe("not-open");
    await network.sleep(600);
    expect(c.snapshot().choices.map(({ handler }) => handler)).toEqual(["Second", "remind"]);
    await c.send.remind({ n: 1 });
    expect(c.snapshot().choices).toEqual([{ handler: "First", members: [], moves: ["cancel"] }]);
  });

  test("a hub has one for each dialogue, and picks have candidates", async () => {
    const { agents } = await cast("me a b");
    for (const firm of [agents.a, agents.b]) firm.serve(Tender.Firms({ bid: ({ send }) => send.bid({ price: 1 }) }));
    const c = await agents.me.begin(Tender.Buyer({ invite: outside, Choosing: outside }), {
      roles: { Firms: ["a", "b"] },
    });
    expect(c.snapshot().choices.map(({ members }) => members)).toEqual([["a"], ["b"]]);
    expect(c.send.winAndLose.candidates).toEqual({ winner: [] });
    expect(await why(c.send.invite({ lot: 1 }))).toBe("ambiguous");
    expect(await why(c.dialogue("stranger").send.invite({ lot: 1 }))).toBe("not-open");
    await c.dialogue("b").send.invite({ lot: 1 });
    expect([c.dialogue("a").moves, c.dialogue("b").moves]).toEqual([["invite"], []]);
    await c.send.invite({ lot: 2 });
    await until(c, () => c.moves.includes("winAndLose"));
    expect(c.send.winAndLose.candidates).toEqual({ winner: ["a", "b"] });
    await expect(c.send.winAndLose("me")).rejects.toThrow('"me" cannot be picked as winner');
    await c.send.winAndLose("b");
    expect(await ending(c.outcome)).toBe("Awarded");
  });

  test("outside works in calls, and from another copy of the module", async () => {
    const { Outer, Inner } = await load(`
protocol Outer(A, B) { initial state S { call Inner(A, B) } final Done }
subprotocol Inner(X, Y) { message hello; initial state S { X hello to Y -> Done } final Done }`);
    vi.resetModules();
    const copy = await import("../../../src/runtime/host/handles/outside.js");
    expect(copy.outside).not.toBe(outside);
    const { agents } = await cast("a b");
    agents.b.serve(Outer.B({}));
    const c = await agents.a.begin(Outer.A({ calls: { "Inner.X": Inner.X({ S: copy.outside }) } }), {
      roles: { B: "b" },
    });
    await c.send.hello();
    expect(await ending(c.outcome)).toBe("Done");
  });

  test("only a handler can be outside", async () => {
    const { max } = await office();
    expect(() => max.serve(Expense.Manager({ Open: outside, on: { note: outside } }))).toThrow(
      "on.note of Expense.Manager makes no choice, so it cannot be outside",
    );
  });

  test("an open choice holds a patient clock, with or without a handle, until it is made", async () => {
    const { eve, max, network } = await office({ rush: false, patient: true });
    const role = Expense.Employee({ Drafting: ({ send }) => send.submit({ amount: 1 }), Open: ({ pass }) => pass() });
    const e = await eve.begin(role, { roles });
    await network.sleep(10);
    const before = performance.now();
    await network.sleep(200);
    expect(performance.now() - before).toBeGreaterThan(150);
    await (await max.attach(manager, e.id)).send.approve({ note: "" });
    await network.sleep(3_600_000);
  });
});

describe("watching", () => {
  test("the snapshot is frozen, and the same until something changes", async () => {
    const { e, m, network } = await submitted();
    const { snapshot, subscribe } = m;
    const before = snapshot();
    const seen: unknown[] = [];
    const stop = subscribe(() => seen.push(snapshot().event.payload));
    await network.sleep(10_000);
    expect(snapshot()).toBe(before);
    expect([before, before.moves, before.choices, before.event].every(Object.isFrozen)).toBe(true);
    await e.send.note({ text: "a" });
    await network.sleep(100);
    stop();
    await e.send.note({ text: "b" });
    await network.sleep(100);
    expect(seen).toEqual([{ text: "a" }]);
    expect(before.event.message).toBe("submit");
  });

  test("a listener that throws harms nothing", async () => {
    const logged = vi.spyOn(console, "error").mockImplementation(() => {});
    const { m } = await submitted();
    m.subscribe(() => JSON.parse("{"));
    await m.send.approve({ note: "" });
    expect(await ending(m.outcome)).toBe("Approved");
    expect(logged).toHaveBeenCalled();
    logged.mockRestore();
  });

  test("a loop goes on where the last one stopped, and loops at once each hear everything", async () => {
    const { e, m } = await submitted();
    for await (const { message } of e.events) if (message === "submit") break;
    const loops = [all(e.events), all(e.events)];
    const idle = e.events[Symbol.asyncIterator]();
    const pending = idle.next();
    await idle.return();
    expect((await pending).done).toBe(true);
    await m.send.approve({ note: "" });
    expect(await Promise.all(loops)).toEqual([["max approve"], ["max approve"]]);
  });

  test.each([
    ["events", 10_050, undefined],
    ["bytes", 70, new Uint8Array(2 ** 18)],
  ])("unread %s are kept only up to a limit, and a loop is told", async (_, count, blob) => {
    const { agents } = await cast("a b");
    agents.b.serve(Feed.Sink({}));
    let n = 0;
    const source = Feed.Source({ Feeding: ({ send }) => (n < count ? send.item({ n: n++, blob }) : send.done()) });
    const c = await agents.a.begin(source, { roles: { Sink: "b" } });
    const prompt = all(c.events);
    const late = c.events[Symbol.asyncIterator]();
    await c.outcome;
    expect(await prompt).toHaveLength(count + 1);
    await expect(late.next()).rejects.toThrow("events were not read in time");
  });

  test("an outcome that nobody awaits is no unhandled rejection", async () => {
    const { e, m, eve } = await submitted();
    expect(e.outcome).toBeInstanceOf(Promise);
    await eve.close();
    expect(await ending(m.outcome)).toBe("closed by eve");
    await new Promise((resolve) => setTimeout(resolve));
  });
});

describe("attach and key", () => {
  test("attach says what it cannot find", async () => {
    const { e, m, eve, max } = await submitted();
    await expect(max.attach(manager, "nonsense")).rejects.toThrow('max has no open conversation "nonsense"');
    await expect(max.attach(employee, e.id)).rejects.toThrow("is played as Expense.Manager, not as Expense.Employee");
    await expect(eve.attach(employee, { key: "k" })).rejects.toThrow('as Expense.Employee with the key "k"');
    await expect(eve.attach(employee, 7)).rejects.toThrow("attach takes a conversation's id, or { key }");
    await m.send.approve({ note: "" });
    await m.outcome;
    await expect(max.attach(manager, e.id)).rejects.toThrow("no open conversation");
  });

  test("the same key gives the same conversation, and then its outcome", async () => {
    const { eve } = await office();
    const options = { roles, key: "claim-1" };
    const waiters = [eve.start(employee, options), eve.start(employee, options)];
    const [first, second] = await Promise.all([eve.begin(employee, options), eve.attach(employee, { key: "claim-1" })]);
    expect(second.id).toBe(first.id);
    await first.send.submit({ amount: 1 });
    await second.send.withdraw();
    expect(await Promise.all(waiters.map(ending))).toEqual(["Withdrawn", "Withdrawn"]);
    expect(await ending(eve.start(employee, options))).toBe("Withdrawn");
    const late = await eve.attach(employee, { key: "claim-1" });
    expect([late.id, late.snapshot().final, await all(late.events)]).toEqual([first.id, "Withdrawn", []]);
    expect(await why(late.send.withdraw())).toBe("ended");
    expect(eve.stats().conversations.started).toBe(1);
  });

  test("a key belongs to one role", async () => {
    const { eve } = await office();
    const claim = await eve.begin(employee, { roles, key: "k" });
    const feed = await eve.begin(Feed.Source({ Feeding: outside }), { roles: { Sink: "max" }, key: "k" });
    expect(feed.id).not.toBe(claim.id);
  });

  test("a second caller's signal aborts it for all, and the error is kept", async () => {
    const { eve } = await office();
    const controller = new AbortController();
    const first = ending(eve.start(employee, { roles, key: "k" }));
    const second = ending(eve.start(employee, { roles, key: "k", signal: controller.signal }));
    controller.abort();
    const third = first.then(() => ending(eve.start(employee, { roles, key: "k" })));
    expect(await Promise.all([first, second, third])).toEqual(Array(3).fill("aborted by eve"));
  });

  test.each(["", "x".repeat(257), "\ud800", "a\0", 17, null])("bad key %# is refused", async (key) => {
    const { eve } = await office();
    await expect(eve.start(employee, { roles, key })).rejects.toThrow(/^key must/);
    await expect(eve.begin(employee, { roles, key })).rejects.toThrow(/^key must/);
    expect(eve.stats().conversations.started).toBe(0);
  });
});
