// How a simulation ends, on sound machines and on damaged ones.
import { readFileSync } from "node:fs";
import { globSync } from "tinyglobby";
import { afterEach, expect, test, vi } from "vitest";
import { complain, print, printJson } from "../../src/cli/output.js";
import { simulateCommand } from "../../src/cli/simulate.js";
import { compile } from "../../src/compiler/compile.js";
import { simulate } from "../../src/compiler/simulate.js";
import { Machines } from "../../src/projection/machines.js";

vi.mock("../../src/cli/output.js");

function compiled(text) {
  const compilation = compile({ path: "a.psc", text });
  expect(compilation.diagnostics.filter(({ code }) => code !== "unused")).toEqual([]);
  return compilation;
}

/** Has `damage` change every view of the role's machine. */
function damaged(role, damage) {
  // oxlint-disable-next-line typescript/unbound-method
  const { of } = Machines.prototype;
  const done = new Set();
  vi.spyOn(Machines.prototype, "of").mockImplementation(function (this: Machines, module) {
    const machine = of.call(this, module);
    if (machine.role === role && !done.has(machine)) for (const view of Object.values(machine.views)) damage(view);
    done.add(machine);
    return machine;
  });
}

afterEach(() => vi.restoreAllMocks());

const greet = compiled(`protocol Greet(A, B) {
  message hello; message reply
  initial state Start { A hello to B -> Heard }
  state Heard { B reply to A -> Done }
  final Done
}`);

const poll = compiled(`protocol Poll(Hub, Peers[2..]) {
  message ask; message yes; message no; message thanks; message sorry
  initial state Asking {
    each peer in Peers with Hub { Hub ask to peer then { peer yes to Hub into Ayes; peer no to Hub } } -> Counting
  }
  state Counting {
    when count(Ayes) >= 2: Hub thanks to some Few[2..] in Ayes and sorry to Peers - Few -> Done
    otherwise: Hub sorry to Peers -> Done
  }
  final Done
}`);

test.each(["memory", "udp"] as const)("agents that wait for each other are stuck, in %s", async (transport) => {
  damaged("B", (view) => view.moves && Object.assign(view, { moves: undefined, receives: {} }));
  expect(await simulate(greet, { transport })).toMatchObject({
    final: null,
    stuck: "the run is in state `Heard` of `Greet`, and a, b wait for ever",
  });
});

test("so is a run that all have left before its end", async () => {
  const relay = compiled(`protocol Relay(A, B, C) {
    message one; message two
    initial state Start { A one to B -> Next }
    state Next { B two to C -> Done }
    final Done
  }`);
  damaged("B", (view) => view.moves && Object.assign(view, { moves: undefined, ending: "Done" }));
  expect(await simulate(relay)).toMatchObject({ final: null, stuck: expect.stringContaining("no agent will go on") });
});

test("and a complete run in which an agent never finishes", async () => {
  damaged("A", (view) => view.ending && Object.assign(view, { ending: undefined, receives: {} }));
  expect(await simulate(greet)).toMatchObject({
    final: null,
    stuck: "the run has ended in Done, but a waits for ever",
  });
});

test("a file that the checker refuses, run all the same, is complete or stuck and never cut", async () => {
  const text = readFileSync("test/faults/cases/hub-dropped-in-its-own-dialogue.psc", "utf8");
  const refused = { ...compile({ path: "a.psc", text }), ok: true };
  const endings = new Set<string | null>();
  for (let seed = 1; seed < 200 && endings.size < 2; seed++) {
    const { final, stuck } = await simulate(refused, { seed });
    endings.add(stuck === undefined ? final : "stuck");
  }
  expect(endings).toEqual(new Set(["Done", "stuck"]));
});

test("an endless protocol is cut, however slow the network", async () => {
  const endless = compiled(`protocol Tick(A, B) {
    message tick; message tock
    initial state Start { after 1h: A tick to B then B tock to A -> Start }
  }`);
  for (let seed = 1; seed <= 10; seed++) {
    const { final, stuck, events, abandoned } = await simulate(endless, { seed, maxEvents: 60, loss: 0.6, delay: 0.5 });
    expect({ final, stuck }).toEqual({ final: null, stuck: undefined });
    if (abandoned === undefined) expect(events).toHaveLength(60);
  }
});

const moves = (change) => (view) => view.moves?.forEach(change);
const acts = (change) => moves((move) => move.acts.forEach(change));

test.each([
  ["a guard", moves((move) => move.otherwise && (move.otherwise = [])), "sent sorry to"],
  ["a recipient", acts((act) => act.send?.name === "sorry" && (act.to = [{ union: [] }])), "sent sorry to {}"],
  ["the size of a pick", acts((act) => act.pick && (act.least = 1)), "as Few"],
  ["the pool of a pick", acts((act) => act.pick && (act.from = "Peers")), "as Few"],
  ["an event in a dialogue", acts((act) => act.send?.name === "ask" && (act.to = [{ union: [] }])), "sent ask to {}"],
  ["the members of a group", (view) => view.each && (view.each.group = { union: [] }), "began dialogues with {}"],
])("a machine that gets %s wrong has left the specification", async (_, damage, what) => {
  damaged("Hub", damage);
  const causes: string[] = [];
  for (let seed = 1; seed <= 12; seed++)
    causes.push((await simulate(poll, { seed, sizes: { Peers: 5 } })).abandoned ?? "");
  expect(causes.find((cause) => cause.startsWith("the agents left the specification: hub "))).toContain(what);
});

test("so has one that reports another final", async () => {
  damaged("A", (view) => view.ending && (view.ending = "Other"));
  expect((await simulate(greet)).abandoned).toBe(
    "the agents left the specification: a ended in Other, but the run in Done",
  );
});

test("a pick from a large group is checked without listing its subsets", async () => {
  expect(await simulate(poll, { sizes: { Peers: 300 } })).toMatchObject({ final: "Done" });
});

test("an event may pick one name twice", async () => {
  const twice = compiled(`protocol Twice(A, G[3..]) {
    message first; message second
    initial state Start { A first to one w in G and picks some Rest[1..] in G - w and second to one w in Rest -> Done }
    final Done
  }`);
  expect(await simulate(twice, { sizes: { G: 60 } })).toMatchObject({ final: "Done" });
});

test("recursion is followed thousands of calls deep", async () => {
  const deep = compiled(`protocol Deep(A, B) {
    message down
    initial state Start { A down to B -> Deeper }
    state Deeper { call Deep(B, A) }
  }`);
  const { events, stuck, abandoned } = await simulate(deep, { maxEvents: 5000 });
  expect({ events: events.length, stuck, abandoned }).toEqual({ events: 5000 });
});

test("parallel calls whose groups are empty are followed apart", async () => {
  const text = `message a; message b
    protocol P(Hub, Left[0..], Right[0..]) {
      initial state S { call Q(Hub, Left) and R(Hub, Right) { (Yes, No) -> Done; _ -> Other } }
      final Done, Other
    }
    subprotocol Q(X, Ys[0..]) { initial state S { X a to Ys then X a to Ys -> Yes } final Yes }
    subprotocol R(X, Ys[0..]) { initial state S { X b to Ys -> No } final No }`;
  for (const Right of [0, 1]) {
    const { final, events } = await simulate(compile({ path: "p", text }), { sizes: { Left: 0, Right } });
    expect([final, events.length]).toEqual(["Done", 3]);
  }
});

const withNotices = (name) => compiled(readFileSync(`test/conformance/notices/ok--${name}.psc`, "utf8"));

test.each(globSync("test/conformance/notices/ok--*.psc"))("%s runs to its end, or is cut", async (path) => {
  const compilation = compile({ path, text: readFileSync(path, "utf8") });
  for (let seed = 1; seed <= 6; seed++) {
    const { final, events, stuck, abandoned } = await simulate(compilation, { seed, maxEvents: 20, loss: seed / 30 });
    expect({ stuck, abandoned }, `seed ${seed}`).toEqual({});
    if (final === null) expect(events).toHaveLength(20);
  }
});

test("notices are counted by the agents that they reach, and are no events", async () => {
  const census = withNotices("before-and-after-an-each");
  const { final, events, views, notices } = await simulate(census, { sizes: { Homes: 2 }, maxEvents: 4 });
  expect({ final, notices }).toEqual({ final: "Done", notices: 3 });
  expect(events.map(({ sends }) => sends.map(({ message }) => message).join())).toEqual([
    "begin",
    "form",
    "form",
    "close",
  ]);
  expect(views).toMatchObject({ office: [], homes1: [], homes2: [] });
  expect(await simulate(greet)).toMatchObject({ notices: 0 });
});

test("a machine that sends a notice to the wrong agent has left the specification", async () => {
  damaged(
    "Bank",
    moves((move) => (move.notices = [{ to: "Shop", label: 1 }])),
  );
  const { abandoned } = await simulate(withNotices("order-only"));
  expect(abandoned).toContain("left the specification: bank sent charged to {shop} and sent notice 1 to {shop}");
});

test("the text of a simulation counts notices only if there are any", async () => {
  const flags = { format: "pretty", transport: "memory" } as const;
  await simulateCommand("test/conformance/notices/ok--order-only.psc", flags);
  expect(vi.mocked(print).mock.lastCall?.[0]).toContain("5 events and 1 notice; ");
  await simulateCommand("test/conformance/notices/ok--none-needed.psc", flags);
  expect(vi.mocked(print).mock.lastCall?.[0]).toMatch(/\d events; /);
});

test.each([
  ["pretty", print, "Stuck: "],
  ["mermaid", complain, "the conversation is stuck: "],
  ["json", printJson, '"stuck":'],
] as const)("psc simulate --format %s exits with 1 on a stuck run, and says so", async (format, output, text) => {
  damaged("Seller", (view) => view.moves && Object.assign(view, { moves: undefined, receives: {} }));
  expect(await simulateCommand("specs/purchase.psc", { format, transport: "memory" })).toBe(1);
  expect(JSON.stringify(vi.mocked(output).mock.lastCall)).toContain(text);
});
