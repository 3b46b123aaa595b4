import { describe, expect, test } from "vitest";
import { Kind, writeHeader, writeOpening, Flag, tagOf } from "../../../src/runtime/core/packages.js";
import { createAgent, udp } from "../../../src/runtime/index.js";
import { Endpoint } from "../../../src/runtime/link/endpoint.js";
import { cast, codeOf, ending, load, never, SILENCE } from "./support.js";

/** A chain in which each agent knows only its neighbours. */
const chain = `protocol Chain(A, B, C, D) {
  message ask message pass message work message done(n: int) message back message reply
  initial state Start { A ask to B -> Asked }
  state Asked { B pass to C -> Passed }
  state Passed { C work to D -> Working }
  state Working { D done to C -> Worked }
  state Worked { C back to B -> Back }
  state Back { B reply to A -> Done }
  final Done
}`;
const { Chain } = await load(chain);
const fingerprint = /fingerprint: "(\w+)"/.exec(await codeOf(chain))?.[1] ?? "";
const disguised = async (text) =>
  (await load(text, (code) => code.replace(/fingerprint: "\w+"/, `fingerprint: "${fingerprint}"`))).Chain;
const roles = { B: "b", C: "c", D: "d" };
const move = (name, payload?) => (prompt) => prompt.send[name](payload);
const handlers = {
  A: { Start: move("ask") },
  B: { Asked: move("pass"), Back: move("reply") },
  C: { Passed: move("work"), Worked: move("back") },
  D: { Working: move("done", { n: 1 }) },
};

function expectNothingLeft({ network, agents }) {
  for (const { registry, ending } of Object.values<any>(agents).map(({ host }) => host))
    expect([registry.conversations.size, registry.lingering.size, ending.size]).toEqual([0, 0, 0]);
  expect(network.clock.timers.first).toBeUndefined();
}

/** Runs the chain with a faulty `d`, beside a conversation that shares the other agents and outlasts it. */
async function run(fault, { protocol = Chain, serves = true, signal = undefined as AbortSignal | undefined } = {}) {
  const stage = await cast("a b c d e");
  const { network, agents } = stage;
  const ends: string[] = [];
  const end = ({ conversation }) => ends.push(`${conversation.self} ${conversation.id}`);
  const role = (name) => Chain[name]({ ...handlers[name], end });
  const join = (name) => ending(agents[name.toLowerCase()].join(role(name)));
  const d = serves && ending(agents.d.join(protocol.D({ ...handlers.D, ...fault(stage) }), { signal }));
  const faulty = Promise.all([ending(agents.a.start(role("A"), { roles })), join("B"), join("C")]);
  await network.sleep(20);
  const Working = (prompt) => network.sleep(5 * SILENCE).then(() => handlers.D.Working(prompt));
  agents.e.serve(Chain.D({ Working }));
  const healthy = [ending(agents.a.start(role("A"), { roles: { ...roles, D: "e" } })), join("B"), join("C")];
  expect(await Promise.all(healthy)).toEqual(["Done", "Done", "Done"]);
  const finals = await faulty;
  expect([ends.length, new Set(ends).size]).toEqual([6, 6]);
  await network.sleep(10 * SILENCE);
  expectNothingLeft(stage);
  return { finals, d };
}

const blamed = (reason) => [`${reason} by someone`, `${reason} by someone`, `${reason} by d`];
const raise = (thrown) => () => {
  throw thrown;
};
const boom = new Error("boom");

describe("every side ends with the reason, and only neighbours learn the culprit", () => {
  test.each([
    ["abort", "aborted", { Working: ({ conversation }) => (conversation.abort("no"), never()) }],
    ["abort before a choice", "aborted", { on: { work: ({ conversation }) => conversation.abort() } }],
    ["abort with an error", "aborted", { on: { work: ({ conversation }) => conversation.abort(boom) } }],
    ["a handler that throws", "handler", { Working: raise(boom) }],
    ["a handler that rejects", "handler", { Working: () => Promise.reject(boom) }],
    ["a handler that throws what has no text", "handler", { Working: raise(Object.create(null)) }],
    ["a handler that rejects with nothing", "handler", { Working: () => Promise.reject(undefined) }],
    ["a handler that returns no move", "handler", { Working: () => 1 }],
    ["an observer that throws", "handler", { on: { work: raise(boom) } }],
    ["an observer that rejects", "handler", { on: { work: () => Promise.reject(boom) } }],
    ["an init that throws", "handler", { init: raise(boom) }],
    ["an init that rejects", "handler", { init: () => Promise.reject(boom) }],
    ["an invalid payload to send", "payload", { Working: move("done", { n: "one" }) }],
  ])("%s", async (name, reason, fault) => {
    const errors: string[] = [];
    const { finals, d } = await run(() => ({ ...fault, end: ({ error }) => errors.push(error.reason) }));
    expect([...finals, await d]).toEqual([...blamed(reason), `${reason} by d`]);
    expect(errors).toEqual(name.includes("init") ? [] : [reason]);
  });

  test("a signal", async () => {
    const controller = new AbortController();
    const Working = () => (controller.abort(), never());
    const { finals, d } = await run(() => ({ Working }), { signal: controller.signal });
    expect([...finals, await d]).toEqual([...blamed("aborted"), "aborted by d"]);
  });

  test.each([
    ["an invalid payload received", "payload", ["n: int", "n: string"], move("done", { n: "one" })],
    ["a forbidden message", "protocol", [/done/g, "other"], move("other", { n: 1 })],
  ] as const)("%s", async (_, reason, [from, to], Working) => {
    const { finals, d } = await run(() => ({ Working }), { protocol: await disguised(chain.replace(from, to)) });
    expect([...finals, await d]).toEqual([...blamed(reason), `${reason} by d`]);
  });

  test.each([
    ["a crash", "silent", "silent by c", ({ network }) => network.crash("d")],
    ["a partition", "silent", "silent by c", ({ network }) => network.partition("d")],
    ["a restart", "restarted", "silent by c", ({ network, open }) => (network.crash("d"), open("d"))],
    ["close", "closed", "closed by d", ({ agents }) => agents.d.close()],
  ])("%s of a peer that is only waited for", async (_, reason, own, strike) => {
    const { finals, d } = await run((stage) => ({
      Working: async (prompt) => {
        await stage.network.sleep(500);
        await strike(stage);
        await stage.network.sleep(4 * SILENCE);
        return handlers.D.Working(prompt);
      },
    }));
    expect([...finals, await d]).toEqual([...blamed(reason), own]);
  });

  test("another version", async () => {
    const protocol = (await load(chain.replace("n: int", "n: int, m: int"))).Chain;
    expect((await run(() => ({}), { protocol })).finals).toEqual(blamed("version"));
  });

  test("a role that is not served", async () => {
    expect((await run(() => ({}), { serves: false })).finals).toEqual(blamed("refused"));
  });
});

test("on a lossy network, whoever aborts a contested conversation and whenever, all sides hear of it", async () => {
  const { Talk } = await load(`protocol Talk(A, B, C) {
    message say
    initial state Start { A say to {B, C} -> Open }
    state Open { A say to {B, C} -> Open  B say to {A, C} -> Open  C say to {A, B} -> Open }
  }`);
  for (let seed = 0; seed < 45; seed++) {
    const stage = await cast("a b c", { seed, loss: 0.1, duplicate: 0.2, reorder: 0.3 });
    const { a, b, c } = stage.agents;
    let left = 2 + (seed % 7);
    const culprit = "abc"[seed % 3];
    const say = ({ conversation }) => conversation.self === culprit && --left === 0 && conversation.abort();
    const talker = { Start: move("say"), Open: move("say"), on: { say } };
    const outcomes = [
      b.join(Talk.B(talker)),
      c.join(Talk.C(talker)),
      a.start(Talk.A(talker), { roles: { B: "b", C: "c" } }),
    ];
    for (const final of await Promise.all(outcomes.map(ending)))
      expect([`aborted by ${culprit}`, "aborted by someone"]).toContain(final);
    await stage.network.sleep(10 * SILENCE);
    expectNothingLeft(stage);
  }
});

describe("agents that have finished", () => {
  const ring = load(`protocol Ring(A, B, C, D) {
    message token
    initial state Start { A token to B -> AtB }
    state AtB { B token to C -> AtC }
    state AtC { C token to D -> AtD }
    state AtD { D token to A -> Done }
    final Done
  }`);

  test.each([
    ["a crash", ({ network }) => network.crash("d"), "silent by someone"],
    ["an abort", (_, conversation) => conversation.abort(), "aborted by someone"],
    ["probes to a slow agent", () => {}, "Done"],
  ])("relay %s, long after their own end", async (_, strike, final) => {
    const { Ring } = await ring;
    const stage = await cast("a b c d");
    const { network, agents } = stage;
    const token = move("token");
    const AtD = async (prompt) => {
      await network.sleep(200 * SILENCE);
      strike(stage, prompt.conversation);
      await network.sleep(3 * SILENCE);
      return token(prompt);
    };
    agents.d.serve(Ring.D({ AtD }), { onAbandoned() {} });
    const relays = [agents.b.join(Ring.B({ AtB: token })), agents.c.join(Ring.C({ AtC: token }))].map(ending);
    expect(await ending(agents.a.start(Ring.A({ Start: token }), { roles }))).toBe(final);
    expect(network.clock.now()).toBeLessThan(204 * SILENCE);
    expect(await Promise.all(relays)).toEqual(["Done", "Done"]);
    await network.sleep(15 * SILENCE);
    expectNothingLeft(stage);
  });
});

test("malformed datagrams and packages are dropped, and late ones reopen nothing", async () => {
  const sent: Uint8Array[] = [];
  const stage = await cast("a b c d", { tap: ({ to, bytes }) => to !== "b" || sent.push(bytes) });
  const { network, agents } = stage;
  const ids: string[] = [];
  agents.b.serve(Chain.B({ ...handlers.B, init: (_, { conversation }) => ids.push(conversation.id) }));
  agents.c.serve(Chain.C(handlers.C));
  agents.d.serve(Chain.D(handlers.D));
  const converse = () => ending(agents.a.start(Chain.A(handlers.A), { roles }));
  expect(await converse()).toBe("Done");
  await network.sleep(10 * SILENCE);

  const socket = await network.open("x");
  const answers: number[] = [];
  const listener = { receive: (_, reader) => answers.push(reader.byte()), end() {}, needs: () => false };
  const link = new Endpoint({ name: "x", socket, listener, silence: SILENCE }).link("b");
  for (const bytes of sent.splice(0)) for (const copy of [bytes, bytes.subarray(0, 9)]) socket.send(copy, "b");
  for (let first = 0; first < 256; first++) {
    link.begin().raw(new Uint8Array(first % 7).fill(first));
    link.commit(false, 0);
  }
  const [id = ""] = ids;
  const late = writeHeader(link.begin(), Kind.event | Flag.opening, tagOf(id), 1, 0);
  writeOpening(late, { id, protocol: "Chain", fingerprint }, "B");
  link.commit(false, 0);
  await network.sleep(SILENCE);
  expect([ids.length, answers]).toEqual([1, [Kind.abandon]]);
  expect(await converse()).toBe("Done");
  await network.sleep(10 * SILENCE);
  expectNothingLeft(stage);
});

test.each([
  ["a conversation completes", {}, "d", ["Done", "Done", "Done"]],
  ["a handler throws", { Working: raise(boom) }, "d", blamed("handler")],
  ["an address is unknown", {}, "nobody", [...blamed("unreachable").slice(0, 2), "unreachable by nobody"]],
])("over loopback UDP, %s", async (_, fault, D, expected) => {
  const peers = {};
  const agents = await Promise.all(
    ["a", "b", "c", "d"].map((name): any => createAgent({ name, transport: udp({ peers }) })),
  );
  for (const { name, address } of agents) peers[name] = address;
  const [a, b, c, d] = agents;
  d.serve(Chain.D({ ...handlers.D, ...fault }), { onAbandoned() {} });
  const outcomes = [
    a.start(Chain.A(handlers.A), { roles: { ...roles, D } }),
    b.join(Chain.B(handlers.B)),
    c.join(Chain.C(handlers.C)),
  ];
  const finals = await Promise.all(outcomes.map(ending));
  await Promise.all(agents.map((agent) => agent.close()));
  expect(finals).toEqual(expected);
});
