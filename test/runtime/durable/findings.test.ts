// Faults that the soak with stores has found.
import { expect, test } from "vitest";
import { prepareStore } from "../../../src/runtime/agent/prepare-store.js";
import { openAgent } from "../../../src/runtime/agent/live-agent.js";
import { seeded } from "../../../src/runtime/random.js";
import { MemoryStore } from "../../../src/runtime/store/memory.js";
import { networkOn } from "../../../src/runtime/transports/memory.js";
import { VirtualClock } from "../../../src/runtime/transports/virtual-clock.js";
import { Life } from "../../soak/durable/life.js";
import { ending, load, never, SILENCE } from "../host/support.js";

const { Ask } = await load(`
protocol Ask(A, B) {
  message ask; message bye
  initial state Start { A ask to B -> Asked }
  state Asked { A bye to B -> Done }
  final Done
}`);
const roles = { B: "b" };
const ask = ({ send }) => send.ask();
const bye = ({ send }) => send.bye();

function setUp() {
  const clock = new VirtualClock("stepped");
  const { network, socket } = networkOn(clock, 1, {});
  const random = seeded(1);
  const stores = { a: new MemoryStore({ random }), b: new MemoryStore({ random }) };
  async function open(name: "a" | "b") {
    const life = new Life(name, 1, clock, undefined, () => {});
    const settings = { name, silence: SILENCE, retention: 0 };
    const agent: any = openAgent(life.confine(socket(name)), settings, {}, await prepareStore(stores[name], name));
    const crash = () => {
      life.alive = false;
      stores[name].crash();
      network.crash(name);
    };
    return Object.assign(agent, { crash });
  }
  const later = (time: number, handler) => (prompt) => network.sleep(time).then(() => handler(prompt));
  return { stores, open, later, run: (time: number) => clock.run(clock.now() + time) };
}

test("a peer that has never answered is waited for longer than a silence", async () => {
  const { open, run } = setUp();
  const result = ending((await open("a")).start(Ask.A({ Start: ask, Asked: bye }), { roles }));
  await run(3 * SILENCE);
  (await open("b")).serve(Ask.B({}));
  await run(3 * SILENCE);
  expect(await result).toBe("Done");
});

test("an agent that closes while it reads a row does not call the conversation over", async () => {
  const { stores, open, later, run } = setUp();
  const [a, b] = [await open("a"), await open("b")];
  b.serve(Ask.B({}));
  const result = ending(a.start(Ask.A({ Start: ask, Asked: later(2500, bye) }), { roles }));
  await run(2400);
  let closed;
  stores.b.fault = (call) => {
    if (call === "read") closed ??= b.close();
    return undefined;
  };
  await run(3 * SILENCE);
  expect(closed).toBeDefined();
  stores.b.fault = undefined;
  (await open("b")).serve(Ask.B({}));
  await run(3 * SILENCE);
  expect(await result).toBe("Done");
});

test("a crash before an abandoned part's end leaves the counts right, and its row leaves a tombstone", async () => {
  const { stores, open, run } = setUp();
  const a = await open("a");
  void a.start(Ask.A({ Start: ({ conversation }) => (conversation.abort(), never()), Asked: bye, end: never }), {
    roles,
  });
  await run(100);
  a.crash();
  const [tag] = stores.a.snapshot().tables.rows.keys();
  const next = await open("a");
  next.resume(Ask.A({ Start: never, Asked: bye, end() {} }), { onAbandoned() {} });
  await run(SILENCE);
  expect(next.stats().conversations).toMatchObject({ started: 1, open: 0, abandoned: 1 });
  expect(stores.a.snapshot().tables.read(tag!)).toBe("tombstone");
});

test.each([0, 1, 2])(
  "a rolled-back store opens no conversation again at a peer, after %i crashes in the handshake",
  async (crashes) => {
    const { stores, open, later, run } = setUp();
    const [a, b] = [await open("a"), await open("b")];
    const heard: string[] = [];
    b.serve(Ask.B({ on: { ask: ({ conversation }) => void heard.push(conversation.id) } }));
    void a.start(Ask.A({ Start: later(500, ask), Asked: bye }), { roles });
    await run(100);
    const backup = stores.a.snapshot();
    await run(SILENCE);
    a.crash();
    stores.a.restore(backup);
    // The peer commits what the greetings have shown, and this agent does not.
    for (let crash = 0; crash < crashes; crash++) {
      stores.a.fault = (call) => (call === "commit" ? new Error("down") : undefined);
      const brief = await open("a");
      void ending(b.start(Ask.A({ Start: ask, Asked: bye }), { roles: { B: "a" } }));
      await run(500);
      brief.crash();
      stores.a.fault = undefined;
    }

    const next = await open("a");
    const reasons: string[] = [];
    next.resume(Ask.A({ Start: later(SILENCE, ask), Asked: bye }), {
      onAbandoned: ({ reason }) => reasons.push(reason),
    });
    const fresh = ending(next.start(Ask.A({ Start: ask, Asked: bye }), { roles }));
    await run(3 * SILENCE);
    expect([await fresh, reasons]).toEqual(["Done", ["restarted"]]);
    expect(heard).toEqual([...new Set(heard)]);
  },
);

test("a store rolled back to just after its opening is found out by a peer that has deleted the row and crashed", async () => {
  const { Tell } = await load(
    "protocol Tell(A, B) { message tell; initial state S { A tell to B -> Told } final Told }",
  );
  const { stores, open, run } = setUp();
  const [a, b] = [await open("a"), await open("b")];
  let [heard, backup] = [0, stores.a.snapshot()];
  const tell = () => {
    if (heard++ === 0) backup = stores.a.snapshot();
  };
  const listener = Tell.B({ on: { tell } });
  const teller = Tell.A({ S: ({ send }) => send.tell() });
  b.serve(listener);
  void a.start(teller, { roles });
  await run(SILENCE);
  a.crash();
  b.crash();
  stores.a.restore(backup);
  (await open("b")).serve(listener);
  (await open("a")).resume(teller, { onAbandoned() {} });
  await run(3 * SILENCE);
  expect(heard).toBe(1);
});
