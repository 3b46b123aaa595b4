import { expect, test } from "vitest";
import { createAgent, outside, sequenceDiagram, type AgentEvent } from "../../../src/runtime/index.js";
import { driveRole, testRole } from "../../../src/runtime/testing/index.js";
import { delivery, survey } from "../../codegen/regions.js";
import { cast, load, never, SILENCE } from "./support.js";

const { Delivery, Pack } = await load(delivery);
const { Survey, Interview } = await load(survey);

/** It logs what its code is told, and releases as many boxes as the interrupted call had counted. */
function shopRole(log: string[] = [], handlers = {}) {
  const seller = Pack.Seller({
    init: () => ({ count: 0 }),
    Start: ({ send }) => send.reserve(),
    on: { picked: ({ data }) => data.count++ },
    end({ input, data, interrupted, final, finals, error }) {
      log.push(`end ${JSON.stringify({ interrupted, final, finals, error })}`);
      if (interrupted) input.boxes = data.count;
    },
  });
  return Delivery.Shop({
    init: () => ({ boxes: 0 }),
    Fulfilling: ({ pass }) => pass(),
    late: ({ last, send }) => send.late({ hours: last.item.length }),
    sorry: ({ send }) => send.sorry({ reason: "no stock" }),
    Shipping: ({ send }) => send.delivered(),
    Undoing: ({ data, send }) => send.release({ boxes: data.boxes }),
    on: { cancel: () => log.push("cancel") },
    returned: () => log.push("returned"),
    dropped: ({ agent, reason }) => log.push(`dropped ${agent} ${reason}`),
    calls: { "Pack.Seller": seller },
    ...handlers,
  });
}

/** The warehouse picks a box each second, and has packed after five. */
async function order(Fulfilling, shopOptions = {}) {
  const { agents, network } = await cast("c w");
  const [log, events]: [string[], AgentEvent[]] = [[], []];
  const onEvent = (event) => events.push(event);
  const shop: any = await createAgent({ name: "s", transport: network, silence: SILENCE, onEvent });
  shop.serve(shopRole(log), shopOptions);
  const store = Pack.Store({
    init: () => ({ box: 0 }),
    Picking: ({ data, send }) =>
      network.sleep(1000).then(() => (data.box++ < 4 ? send.picked({ box: data.box }) : send.packed())),
  });
  const on = { release: ({ payload }) => log.push(`release ${payload.boxes}`) };
  const warehouse = agents.w.join(Delivery.Warehouse({ on, calls: { "Pack.Store": store } }));
  warehouse.catch(() => {});
  const customer = Delivery.Customer({
    Start: ({ send }) => send.order({ item: "tea" }),
    Fulfilling: Fulfilling === outside ? outside : (prompt) => Fulfilling(prompt, network),
  });
  const handle = await agents.c.begin(customer, { roles: { Shop: "s", Warehouse: "w" } });
  return { handle, warehouse, network, log, events };
}

const INTERRUPTED = 'end {"interrupted":true,"finals":[]}';

test("an interrupted call hands its data to the compensation", async () => {
  const prompts: any[] = [];
  const { handle, warehouse, log, events } = await order(async (prompt, network) => {
    prompts.push(prompt);
    await network.sleep(2500);
    return prompt.send.cancel({ why: prompt.last.item });
  });
  expect([(await handle.outcome).final, (await warehouse).final]).toEqual(["Undone", "Undone"]);
  expect(log).toEqual([INTERRUPTED, "cancel", "release 2"]);
  expect(prompts).toHaveLength(1);
  expect([await prompts[0].won, prompts[0].signal.aborted]).toEqual([true, true]);
  expect(events.filter(({ type }) => type === "interrupted")).toMatchObject([{ by: "c" }]);
  expect(sequenceDiagram(events)).toContain("Note over p2: is interrupted\n  p1->>p2: cancel");
});

test("a region's handler that is still thinking loses when the region ends, and no sooner", async () => {
  let [abortedAt, won] = [0, Promise.resolve(true)];
  const { handle, log } = await order((prompt, network) => {
    prompt.signal.addEventListener("abort", () => (abortedAt = network.clock.now()));
    won = prompt.won;
    return never();
  });
  expect([(await handle.outcome).final, await won]).toEqual(["Done", false]);
  expect(abortedAt).toBeGreaterThan(5000);
  expect(log).toEqual(['end {"final":"Packed","finals":["Packed"]}', "returned"]);
});

test("a timed interrupt takes its duration from `timers`, and its payload from a handler", async () => {
  const { handle } = await order(({ pass }) => pass(), { timers: { "Delivery.Fulfilling": 1500 } });
  expect((await handle.outcome).final).toBe("Undone");
  expect(handle.snapshot().event).toEqual({ message: "late", from: "s", payload: { hours: 3 } });
});

test("the keeper is told who has failed", async () => {
  const { handle, network, log, events } = await order(({ pass }) => pass());
  await network.sleep(1500);
  network.crash("w");
  expect((await handle.outcome).final).toBe("Lost");
  expect(log.toSorted()).toEqual(["dropped w silent", INTERRUPTED]);
  expect(events.filter(({ type }) => type === "dropped")).toMatchObject([{ member: "w" }]);
});

test("an interrupt that is left outside is an open move while its region lasts", async () => {
  const { handle, network } = await order(outside);
  await network.sleep(2500);
  expect(handle.snapshot().choices).toEqual([
    { handler: "Fulfilling", members: [], moves: ["cancel"], interrupts: true },
  ]);
  await handle.send.cancel({ why: "" });
  expect(handle.moves).toEqual([]);
  expect((await handle.outcome).final).toBe("Undone");
});

test("a handle tells apart interrupts of one name, by handler and by dialogue", async () => {
  const { agents, network } = await cast("c h a b");
  for (const name of ["a", "b"])
    agents[name].serve(Survey.Panel({ calls: { "Interview.Guest": Interview.Guest({ Thinking: never }) } }));
  const asker = Interview.Asker({ Start: ({ send }) => send.ask(), Thinking: outside });
  const hub = Survey.Hub({ Running: outside, Reporting: outside, calls: { "Interview.Asker": asker } });
  agents.h.serve(hub);
  const client = Survey.Client({ Start: ({ send }) => send.begin(), Running: ({ pass }) => pass() });
  const { id, outcome } = await agents.c.begin(client, { roles: { Hub: "h", Panel: ["a", "b"] } });
  await network.sleep(500);
  const handle = await agents.h.attach(hub, id);
  const choices = () => handle.snapshot().choices.map(({ handler, members }) => `${handler} ${members}`.trim());
  expect(choices().sort()).toEqual(["Running", "Thinking a", "Thinking b"]);
  await expect(handle.send.stop()).rejects.toThrow("so use choice(handler).send");
  await expect(handle.choice("Thinking").send.stop()).rejects.toThrow("2 dialogues");
  await handle.dialogue("a").send.stop();
  expect(choices().sort()).toEqual(["Running", "Thinking b"]);
  await handle.choice("Running").send.stop();
  expect([(await outcome).final, handle.moves]).toEqual(["Stopped", []]);
});

const stories = (runs) =>
  [
    ...new Set<string>(
      runs.map(({ events, outcome }) => {
        const interrupt = events.find(({ interrupts }) => interrupts);
        return `${interrupt?.sends[0].message ?? "nothing"}: ${outcome?.final}`;
      }),
    ),
  ].sort();

test("testRole covers every way out of a region, unless it is told which", async () => {
  const tried = (options) => testRole<any, any, any, any>(Delivery, shopRole(), { runs: 5, ...options });
  const all = await tried({ runs: 30 });
  expect(stories(all)).toEqual(["cancel: Undone", "late: Undone", "nothing: Done", "sorry: Lost"]);
  expect(all.find(({ outcome }) => outcome?.final === "Lost")?.failed).toBe("warehouse");
  expect(stories(await tried({ interrupts: false, failures: false }))).toEqual(["nothing: Done"]);
  expect(stories(await tried({ interrupts: { role: "Shop", after: 0 }, failures: false }))).toEqual(["late: Undone"]);
  expect(stories(await tried({ interrupts: false, failures: { after: 0 } }))).toEqual(["sorry: Lost"]);
  await expect(tried({ failures: { role: "Bank" } })).rejects.toThrow("Delivery has no role Bank");
  await expect(tried({ interrupts: { after: -1 } })).rejects.toThrow("interrupts.after");
});

test.each([
  ["an interrupt", (drive) => drive.as("Customer").cancel({ why: "" }), "release", "Undone"],
  ["a failure", (drive) => drive.fail("Warehouse"), "sorry", "Lost"],
])("driveRole makes %s", async (_, act, message, final) => {
  const drive: any = await driveRole<any, any, any, any>(Delivery, shopRole());
  await drive.as("Customer").order({ item: "tea" });
  await drive.as("Warehouse").picked({ box: 1 });
  await act(drive);
  expect(drive.sent().map((send) => send.message)).toEqual(["reserve", message]);
  expect((await drive.outcome()).final).toBe(final);
});
