// A store that was made with a release opens with today's code. See README.md before changing anything here.
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sqlite } from "../../src/runtime/sqlite.js";
import { inspectSqlite } from "../../src/runtime/store/sqlite/inspect.js";
import { DAY, load, MINUTE, SILENCE, World } from "../runtime/durable/support.js";
import { scratch } from "../runtime/store/support.js";
import * as generated from "./stores/1/generated.js";
import { AGENTS, MADE_AT, richValue, rolesOf } from "./stores/1/roles.js";

const fixtures = join(import.meta.dirname, "stores/1");

function copy() {
  const folder = scratch();
  for (const name of AGENTS) copyFileSync(join(fixtures, `${name}.db`), join(folder, name));
  return folder;
}

async function rowsIn(path: string) {
  const store = await inspectSqlite(path);
  return store.list().finally(() => store.close());
}

test("the stores of format 1 hold what they are meant to", async () => {
  const folder = copy();
  const rows = await rowsIn(join(folder, "office"));
  const store = await sqlite(join(folder, "office")).open("office");
  const [hub] = await store.read([rows.find(({ key }) => key === "hub")!.tag]).finally(() => store.close());
  expect(rows).toMatchObject([
    { key: "outside", status: "open", awake: false },
    { key: "parked", status: "open" },
    { key: "ended", status: "ended", view: "Approved" },
    { key: "abandoned", status: "abandoned" },
    { key: "timer", deadline: expect.any(Number) },
    { key: "call", view: "Reply.Debtor: Owing", outside: "Owing" },
    { key: "hub", waitingFor: ["bob"] },
    { key: "thinking", awake: true },
    { key: "unreceipted", waitingFor: ["ann"] },
  ]);
  expect(typeof hub === "object" && hub.pieces.length).toBeGreaterThan(1);
  const others = await rowsIn(join(folder, "ann"));
  expect(others.map(({ id }) => id)).toEqual(rows.slice(0, -2).map(({ id }) => id));
  expect(others[1]).toMatchObject({ parked: { reason: "threw", detail: "no ink" } });
});

test.each([
  ["nine minutes later, on their own generated code", 9 * MINUTE, async () => generated],
  ["thirty years later, on today's", 30 * 365 * DAY, () => load(readFileSync(join(fixtures, "spec.psc"), "utf8"))],
])("their conversations go on to the end, %s", async (_, later, code) => {
  const [world, folder] = [new World(), copy()];
  const { opening, served } = rolesOf(await code(), false);
  const ids = Object.fromEntries((await rowsIn(join(folder, "office"))).map(({ key, id }) => [key, id]));
  const operator = await inspectSqlite(join(folder, "ann"));
  const [parked] = await operator.find(ids.parked, 1);
  expect(await operator.request(parked!.tag, { type: "retry" }).finally(() => operator.close())).toBe(true);

  world.origin = MADE_AT + later;
  for (const name of AGENTS)
    await world.add(
      name,
      (agent, { report }) => {
        if (name === "office") for (const role of Object.values(opening)) agent.resume(role, report);
        else for (const role of Object.values(served)) agent.serve(role, report);
      },
      { store: sqlite(join(folder, name)) },
    );
  const { office, ann, bob } = world.nodes;
  const attach = (node, role, key: string) => world.settle(node.agent.attach(role, ids[key]));
  const move = async (node, role, key: string, name: string, ...given: unknown[]) => {
    await world.run(100);
    await world.settle((await attach(node, role, key)).send[name](...given));
  };
  for (const key of ["outside", "parked", "thinking", "unreceipted"])
    await move(ann, served.editor, key, "approve", { note: key });
  await move(office, opening.asker, "call", "answer");
  await move(ann, served.answerer, "call", "answer");
  await move(bob, served.member, "hub", "vote", { seats: 4 });
  await world.until(() => office!.told.length === 7, 2 * MINUTE);
  await world.run(SILENCE);

  const common = [...Array(4).fill("Approved: submit approve"), "Done: ask ask answer answer", "Expired: offer expire"];
  const counted = expect.stringMatching(/^Counted: invite (invite vote|vote invite) vote$/);
  expect(office!.told.toSorted()).toEqual(common.toSpliced(4, 0, counted));
  expect([ann!.told.toSorted(), bob!.told]).toEqual([common, ["Counted: invite vote"]]);
  const dataOf = (title: string) => office!.data.find(({ input }) => input.title === title);
  expect(dataOf("hub").seats).toEqual(["ann 3", "bob 4"]);
  expect(dataOf("outside").input.rich).toEqual(richValue());

  const again = (key: string) => world.settle(office!.agent.start(opening.author, { key, roles: { Editor: "ann" } }));
  expect(await again("ended")).toMatchObject({ final: "Approved", data: { log: ["submit", "approve"] } });
  await expect(again("abandoned")).rejects.toMatchObject({
    reason: "aborted",
    message: expect.stringContaining("no longer wanted"),
  });
  for (const name of AGENTS)
    expect(
      (await rowsIn(join(folder, name))).filter(({ expiresAt }) => expiresAt === undefined),
      name,
    ).toEqual([]);
});
