// The `service` suite's work on agents with no store, against the same on an earlier commit.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "esbuild";
import { keysFor } from "../network/ours.js";
import { chosen, median, whole } from "../support.js";
import type { Processes } from "./remote.js";
import { printResults, type Result } from "./result.js";
import { withFolder, withScratch } from "./scratch.js";
import type { Length, ServiceCommands } from "./service-process.js";

/** By default, the last commit without stores. */
const BASELINE = process.env.BASELINE ?? "2ea03c4";
const TARGET = 0.95;
/** Two processes with the same code can differ by more than the target allows, so each round has new ones. */
const ROUNDS = 8;
const [WARM_UP, TURNS, TURN] = [1500, 30, 50];

interface Workload {
  readonly work: string;
  readonly length: Length;
  readonly lanes: number;
  readonly keys?: true;
}

const WORKLOADS: Record<string, Workload> = {
  one: { work: "one request and answer at a time", length: "long", lanes: 1 },
  many: { work: "256 conversations at once", length: "long", lanes: 256 },
  new: { work: "a new conversation for each, 64 at a time", length: "short", lanes: 64 },
  keys: { work: "one at a time with keys", length: "long", lanes: 1, keys: true },
};

function checkOut(tree: string): string {
  const archive = `${tree}.tar`;
  try {
    execFileSync("git", ["archive", "-o", archive, "--end-of-options", BASELINE], { stdio: "pipe" });
  } catch (cause) {
    throw new Error(`this benchmark needs the commit ${BASELINE}: fetch it, or set BASELINE to another`, { cause });
  }
  mkdirSync(tree);
  execFileSync("tar", ["-xf", archive, "-C", tree]);
  for (const file of ["bench/durable/service-process.ts", "bench/durable/remote.ts"]) cpSync(file, join(tree, file));
  return tree;
}

/** The tree's own tsconfig.json leads `psc-lang/runtime` to its own sources. */
async function bundle(tree: string, outfile: string): Promise<string> {
  await build({
    absWorkingDir: tree,
    entryPoints: ["bench/durable/service-process.ts"],
    nodePaths: [resolve("node_modules")],
    outfile,
    bundle: true,
    platform: "node",
    format: "esm",
    target: "node20.20",
  });
  return outfile;
}

async function enter(processes: Processes, script: string, { length, lanes, keys }: Workload) {
  const [client, shop] = [processes.start<ServiceCommands>(script), processes.start<ServiceCommands>(script)];
  const setting = { members: 1, loss: 0, shared: keys ? keysFor(1) : "" };
  await client.call("ask", length, await shop.call("answer", length, setting), setting);
  await client.call("turn", lanes, WARM_UP);
  return () => client.call("turn", lanes, TURN);
}

async function compare(scripts: Record<"before" | "now", string>, workload: Workload): Promise<Result> {
  const pairs: Record<"before" | "now", number>[] = [];
  for (let round = 0; round < ROUNDS; round++)
    await withScratch(async (_, processes) => {
      const before = await enter(processes, scripts.before, workload);
      const now = await enter(processes, scripts.now, workload);
      // Each goes first in half of the turns.
      for (let turn = 0; turn < TURNS; turn += 2)
        pairs.push({ before: await before(), now: await now() }, { now: await now(), before: await before() });
    });
  const ratio = median(pairs.map(({ before, now }) => now / before));
  return {
    work: workload.work,
    figure: whole(median(pairs.map(({ now }) => now))),
    against: whole(median(pairs.map(({ before }) => before))),
    ratio,
    target: [`at least ${TARGET}`, ratio >= TARGET],
  };
}

export function measureStoreless(column?: string): Promise<void> {
  const workloads = chosen(WORKLOADS, column);
  return withFolder(async (folder) => {
    const scripts = {
      before: await bundle(checkOut(join(folder, "before")), join(folder, "before.mjs")),
      now: await bundle(process.cwd(), join(folder, "now.mjs")),
    };
    const results: Result[] = [];
    for (const [, workload] of workloads) results.push(await compare(scripts, workload));
    printResults(`Requests a second with no store, against ${BASELINE}`, results);
  });
}
