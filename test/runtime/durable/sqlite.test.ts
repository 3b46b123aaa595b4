// What needs real files, a real `psc` or a process of its own.
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as realSleep } from "node:timers/promises";
import { transformSync } from "esbuild";
import Database from "libsql";
import { describe, expect, test } from "vitest";
import { createAgent, outside } from "../../../src/runtime/index.js";
import { sqlite } from "../../../src/runtime/sqlite.js";
import { inspectSqlite } from "../../../src/runtime/store/sqlite/inspect.js";
import { launch } from "../../cli/support.js";
import { codeOf } from "../host/support.js";
import { scratch } from "../store/support.js";
import { Ask, gate, never, order, Review, serving, SHIPPED, SILENCE, SPEC, World } from "./support.js";

async function rowsIn(path: string) {
  const store = await inspectSqlite(path);
  return store.list().finally(() => store.close());
}

test("an order goes on from its files after everyone has crashed", async () => {
  const [world, folder] = [new World(), scratch()];
  const Charging = gate("paid");
  const files = Object.fromEntries(Object.keys(SHIPPED).map((name) => [name, { store: sqlite(join(folder, name)) }]));
  await order(world, { bank: { Charging } }, files);
  await world.run(SILENCE);
  await expect(
    createAgent({ name: "shop", transport: world.network, store: sqlite(join(folder, "shop")) }),
  ).rejects.toMatchObject({ name: "StoreError" });
  for (const node of Object.values(world.nodes)) await node.restart();
  Charging.open();
  expect(await world.outcomes()).toEqual(SHIPPED);
});

test.each(["deleted", "restored from a backup"])("a file that is %s abandons as `restarted`", async (how) => {
  const [world, path] = [new World(), join(scratch(), "shop.db")];
  const [Ordered, Charging] = [gate("charge"), gate("paid")];
  const { buyer, shop, bank } = await order(
    world,
    { shop: { Ordered }, bank: { Charging } },
    { shop: { store: sqlite(path) } },
  );
  await world.run(100);
  await shop.close();
  copyFileSync(path, `${path}.backup`);
  await shop.restart();
  Ordered.open();
  await world.until(() => world.keys("bank", "on charge").length);
  await shop.close();
  if (how === "deleted") rmSync(path);
  else copyFileSync(`${path}.backup`, path);
  await shop.restart();
  Charging.open();
  expect(await world.outcomes([buyer, bank])).toEqual({ buyer: "restarted by shop", bank: "restarted by shop" });
});

describe("psc conversations", () => {
  /** An editor with one conversation of each sort that an operator meets. Their authors are told as `told`. */
  async function desk() {
    const [world, folder] = [new World(), scratch()];
    const path = join(folder, "editor.db");
    const code = { broken: true };
    const editor = Review.Editor({
      Reviewing: ({ conversation, send, pass }) => {
        if (conversation.id !== ids.threw) return pass();
        if (code.broken) throw new Error("no ink");
        return send.approve({ note: "" });
      },
    });
    const node = await world.add("editor", (agent) => agent.serve(Ask.B({ Asked: never })), { store: sqlite(path) });
    const { agent } = await world.add("author");
    const ids: Record<string, string> = {};
    const told: Record<string, string> = {};
    const handles: Record<string, any> = {};
    const begin = async (sort: string, role, options, move: string) => {
      const handle = await world.settle(agent.begin(role, options));
      ids[sort] = handle.id;
      handles[sort] = handle;
      handle.outcome.then(
        ({ final }) => (told[sort] = final),
        ({ message }) => (told[sort] = message),
      );
      await world.settle(handle.send[move]());
    };
    node.program = serving(editor, { retry: { attempts: 1 } });
    node.program(node.agent, node);
    await begin("unserved", Ask.A({ Start: outside }), { roles: { B: "editor" }, timers: { "Ask.Asked": 1e9 } }, "ask");
    for (const sort of ["waiting", "threw", "damaged"])
      await begin(
        sort,
        Review.Author({ Drafting: outside, Reviewing: outside }),
        { roles: { Editor: "editor" } },
        "submit",
      );
    await world.run(SILENCE);
    await node.close();
    const database = new Database(path);
    database.prepare("UPDATE conversations SET checksum = checksum + 1 WHERE id = ?").run(ids.damaged);
    database.close();
    code.broken = false;

    /** The agent's time goes on while the command runs. */
    async function psc(...words: string[]) {
      const child = launch(folder, "conversations", ...words, "--store", "editor.db", "--format", "json");
      const output = Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
      while (child.exitCode === null) await Promise.all([world.run(5), realSleep(10)]);
      const [stdout, stderr] = await output;
      expect(stderr).toBe("");
      return JSON.parse(stdout);
    }
    const ask = () =>
      Promise.all([
        psc("retry", ids.threw!),
        ...["waiting", "unserved", "damaged"].map((sort) => psc("abort", ids[sort]!, "--reason", sort)),
      ]);
    return { world, node, path, ids, told, handles, ask, editor };
  }

  async function expectAllOver({ world, node, path, told, handles }) {
    await world.run(SILENCE);
    // Only its record said who the peers were, so they learn of the end when they next send.
    await world.settle(handles.damaged.send.withdraw());
    await world.run(SILENCE);
    expect(told).toEqual({
      threw: "Approved",
      waiting: expect.stringContaining('"editor" aborted it (waiting)'),
      unserved: expect.stringContaining('"editor" aborted it (unserved)'),
      damaged: expect.stringContaining('"editor" had already ended its part'),
    });
    expect(
      (await rowsIn(path)).map(({ status, parked, request }) => `${status} ${parked?.reason} ${request?.type}`),
    ).toEqual(["abandoned", "abandoned", "ended", "abandoned"].map((status) => `${status} undefined undefined`));
    expect(node.agent.stats().conversations).toMatchObject({ open: 0, parked: 0 });
  }

  test("aborts and retries while the agent runs", async () => {
    const made = await desk();
    const { world, node, ids, ask, editor } = made;
    await node.restart();
    await expect(world.settle(node.agent.attach(editor, ids.damaged))).rejects.toThrow(
      /its record in the store is damaged/,
    );
    await world.run(SILENCE);
    expect(node.agent.stats().conversations).toMatchObject({ open: 4, parked: 3 });
    expect(await ask()).toMatchObject(Array(4).fill({ answered: true, agentRunning: true }));
    await expectAllOver(made);
  });

  test("leaves its requests for an agent that is stopped", async () => {
    const made = await desk();
    expect(await made.ask()).toMatchObject(Array(4).fill({ answered: false, agentRunning: false }));
    await made.node.restart();
    await expectAllOver(made);
  });
});

test("the process exits after `close`, with timers, handles and back-offs pending", async () => {
  const folder = scratch();
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(resolve("."), join(folder, "node_modules/psc-lang"), "junction");
  const program = `${await codeOf(SPEC)}
    import { createAgent, outside, udp } from "psc-lang/runtime";
    import { sqlite } from "psc-lang/sqlite";
    const peers = {};
    const open = (name, store) => createAgent({ name, store, transport: udp({ peers }) });
    const [a, b, c] = await Promise.all([open("a", sqlite("a.db")), open("b", sqlite("b.db")), open("c")]);
    peers.b = b.address;
    let asked = 0, both;
    const done = new Promise((resolve) => (both = resolve));
    const Asked = () => {
      if (++asked === 2) both();
      throw new Error("later");
    };
    b.serve(Ask.B({ Asked }), { retry: { delay: 3_600_000, maxDelay: 3_600_000 } });
    for (const agent of [a, c]) await (await agent.begin(Ask.A({ Start: outside }), { roles: { B: "b" } })).send.ask();
    await done;
    for (const agent of [c, a, b]) await agent.close();
    console.log("closed");`;
  writeFileSync(join(folder, "main.mjs"), transformSync(program, { loader: "ts" }).code);
  const { stdout, stderr, status } = spawnSync(process.execPath, ["main.mjs"], {
    cwd: folder,
    encoding: "utf8",
    timeout: 25_000,
  });
  expect({ stdout, stderr, status }).toEqual({ stdout: "closed\n", stderr: "", status: 0 });
  expect(await rowsIn(join(folder, "a.db"))).toMatchObject([{ status: "open", deadline: expect.any(Number) }]);
});
