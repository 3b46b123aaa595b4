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
  const all = await runs(delivery, 40);
  const interrupted = all.filter((run) => interruptsIn(run).length > 0);
  expect(interrupted.length).toBeGreaterThan(11);
  expect(interrupted.length).toBeLessThan(29);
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

test("regions in dialogues are interrupted a few times at most, on a faulty network", async () => {
  const counts = (await runs(survey, 12, { loss: 0.1, sizes: { Panel: 5 } })).map((run) => interruptsIn(run).length);
  expect(Math.max(...counts)).toBeGreaterThan(1);
  expect(Math.max(...counts)).toBeLessThan(4);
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
  expect((await runs(text, 4)).map(({ final }) => final)).toEqual(["Done", "Done", "Done", "Done"]);
});

test("a crash is handled by the region, and shown", async () => {
  const all = await runs(delivery, 12, { crash: "Warehouse" });
  expect(new Set(all.map(({ crashed }) => crashed))).toEqual(new Set(["warehouse", null]));
  for (const { crashed, final } of all) expect(final === "Lost").toBe(crashed !== null);
  const lost = all.find(({ crashed }) => crashed)!;
  expect(transcript(lost, palette(false))).toMatch(
    /\(warehouse crashes\)\n[^]*\(shop drops warehouse\)\n +\d+\. shop +interrupts: sorry/,
  );
  expect(sequenceDiagram(lost)).toMatch(/p3: crashes\n[^]*p2: drops warehouse\n {2}Note over p2: interrupts\n/);
});

test.each([
  [delivery, "Warehose", "Delivery has no role Warehose to crash; try Warehouse"],
  [delivery, "Customer", "no region of Delivery handles a failure of Customer; try Warehouse"],
  [survey, "Panel", "handles a failure of Panel; write `interrupt when failed(Panel): …`"],
])("a role that cannot crash is refused: %#", async (text, crash, message) => {
  await expect(runs(text, 1, { crash })).rejects.toThrow(message);
});
