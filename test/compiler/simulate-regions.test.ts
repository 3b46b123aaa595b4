import { expect, test } from "vitest";
import { sequenceDiagram, transcript } from "../../src/cli/conversation.js";
import { compile } from "../../src/compiler/compile.js";
import { simulate, type Simulation } from "../../src/compiler/simulate.js";
import { palette } from "../../src/diagnostics/terminal.js";
import { delivery, survey } from "../codegen/regions.js";

async function runs(text: string, count: number, options = {}): Promise<Simulation[]> {
  const compilation = compile({ path: "a.psc", text });
  const all: Simulation[] = [];
  for (let seed = 1; seed <= count; seed++) all.push(await simulate(compilation, { seed, ...options }));
  expect(all.flatMap(({ abandoned, stuck }) => abandoned ?? stuck ?? [])).toEqual([]);
  return all;
}

const interruptsIn = ({ events }: Simulation) => events.filter(({ interrupts }) => interrupts);

test("about half of the seeds are interrupted, by each interrupt and at several points", async () => {
  const all = await runs(delivery, 30);
  const interrupted = all.filter((run) => interruptsIn(run).length > 0);
  expect(interrupted.length).toBeGreaterThan(9);
  expect(interrupted.length).toBeLessThan(21);
  const firsts = interrupted.flatMap(interruptsIn).map(({ sends, decides }) => sends[0]?.message ?? decides?.[0]);
  expect(new Set(firsts)).toEqual(new Set(["cancel", "giveUp", "late"]));
  expect(new Set(interrupted.map(({ events }) => events.findIndex((one) => one.interrupts))).size).toBeGreaterThan(2);
  for (const { events, views } of all)
    for (const [agent, view] of Object.entries(views))
      expect(view).toEqual(
        events.flatMap(({ from, sends }) =>
          sends.flatMap(({ message, to }) => (to.includes(agent) ? [{ from, message }] : [])),
        ),
      );
  expect(all[0]).not.toHaveProperty("crashed");
});

test("regions in dialogues are interrupted too, on a faulty network", async () => {
  const interrupts = (await runs(survey, 8, { loss: 0.1 })).flatMap(interruptsIn);
  expect(interrupts.some(({ sends }) => sends[0]?.to[0]?.startsWith("panel"))).toBe(true);
});

test("a region that its timer enters afresh is interrupted a few times at most", async () => {
  const text = `protocol P(A, B) {
    message get; message page; message again
    initial state Start { A get to B -> On }
    state On { interrupt after 1s: A again to B -> On  B page to A -> Done }
    final Done
  }`;
  const most = Math.max(...(await runs(text, 10)).map((run) => interruptsIn(run).length));
  expect(most).toBeOneOf([2, 3]);
});

test.each([
  ["waits for a handler", "interrupt A stop to B -> Done", ""],
  ["waits for a timer", "interrupt after 1h: A stop to B -> Done", ""],
  ["loops", "interrupt A stop to B -> Done", "B tick to A -> Idle"],
])("a region that %s until it is interrupted ends in every seed", async (_, interrupt, inside) => {
  const text = `protocol P(A, B) {
    message go; message stop; message tick
    initial state Start { A go to B -> On }
    state On { ${interrupt} initial state Idle { ${inside} } }
    final Done
  }`;
  expect((await runs(text, 3)).map(({ final }) => final)).toEqual(["Done", "Done", "Done"]);
});

test("a crash is handled by the region, and shown", async () => {
  const all = await runs(delivery, 10, { crash: "Warehouse" });
  expect(all.filter(({ crashed }) => crashed === "warehouse").length).toBeGreaterThan(5);
  for (const { crashed, final } of all) expect(final === "Lost").toBe(crashed !== null);
  const lost = all.find(({ crashed }) => crashed)!;
  expect(transcript(lost, palette(false))).toMatch(
    /\(warehouse crashes\)\n[^]*\(shop drops warehouse\)\n +\d+\. shop +interrupts: sorry/,
  );
  expect(sequenceDiagram(lost)).toMatch(/p3: crashes\n[^]*p2: drops warehouse\n {2}Note over p2: interrupts\n/);
});

test.each([
  ["late W", "W", "W", "new W", "new W"],
  ["service G[2..]", "G", "w", "one w in G", "one w in G - w"],
])(
  "a failure drops the agent that had the name before the interrupt gave it to another: %s",
  async (role, crash, name, first, next) => {
    const text = `protocol P(K, ${role}) {
    message job; message result
    initial state Start { K job to ${first} -> Working }
    state Working { interrupt when failed(${name}): K job to ${next} -> Again  ${name} result to K -> Done }
    state Again { ${name} result to K -> Retried }
    final Done, Retried
  }`;
    expect((await runs(text, 2, { crash })).map(({ final }) => final)).toContain("Retried");
  },
);

test("nobody crashes if the run is cut before the region", async () => {
  expect(await runs(delivery, 1, { crash: "Warehouse", maxEvents: 0 })).toMatchObject([{ crashed: null }]);
});

test("a crash comes though most runs end before the region, or are interrupted", async () => {
  const text = `protocol P(K, W) {
    message job; message done
    initial state Outer {
      interrupt K decides quit -> Done
      initial state First { K decides no -> Done; K decides yes -> Second }
      state Second { K decides no -> Done; K job to W -> Inner }
      state Inner { interrupt when failed(W): K decides lost -> Lost\n W done to K -> Done }
    }
    final Done, Lost
  }`;
  expect((await runs(text, 6, { crash: "W" })).map(({ crashed }) => crashed)).toEqual(Array(6).fill("w"));
});

const timed = `protocol P(K, W, G[1..]) {
  message job; message done
  initial state Start { K job to W -> Busy }
  state Busy {
    interrupt when failed(W): K decides lost -> Done
    initial state Asking { each g in G with K within 1s { K job to g then { g done to K } } -> Done }
  }
  final Done
}`;

test.each([
  [delivery, "Customer", "no region of Delivery handles a failure of Customer; try Warehouse"],
  [survey, "Panel", "handles a failure of Panel; write `interrupt when failed(Panel): …`"],
  [timed, "G", "no region of P handles a failure of G, which only a `within` can drop; try W"],
])("a role that cannot crash is run, and spared: %#", async (text, crash, why) => {
  expect(await runs(text, 1, { crash })).toMatchObject([{ crashed: null, spared: expect.stringContaining(why) }]);
});

test("a role that does not exist is refused", async () => {
  await expect(runs(delivery, 1, { crash: "Warehose" })).rejects.toThrow("no role Warehose to crash; try Warehouse");
});
