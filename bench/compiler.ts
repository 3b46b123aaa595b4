// The compiler as a whole process, and the language server.
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { format } from "../src/compiler/format.js";
import { startEditor } from "../test/lsp/client.js";
import { inScratch, measure, psc, type Measurement } from "./process.js";
import { careless, manyFiles, manyProtocols, manyRoles, manyStates } from "./specs.js";
import { median, printTable, verdict, type Suite } from "./support.js";

function start(): void {
  const rows = inScratch((cwd) => {
    copyFileSync("specs/purchase.psc", join(cwd, "purchase.psc"));
    const time = (words: readonly string[], env: NodeJS.ProcessEnv): number => {
      const before = performance.now();
      if (spawnSync(process.execPath, words, { cwd, env }).status !== 0) throw new Error(`${words.join(" ")} failed`);
      return performance.now() - before;
    };
    const row = (name: string, env = process.env): string[] => {
      const pairs = Array.from(
        { length: 31 },
        () => [time(["-e", "0"], env), time([...psc.slice(1), "check", "purchase.psc"], env)] as const,
      );
      const ratio = median(pairs.map(([bare, ours]) => ours / bare));
      return [name, median(pairs.map(([, ours]) => ours)).toFixed(0), ratio.toFixed(2), `2 ${verdict(ratio <= 2)}`];
    };
    const alone = row("purchase.psc");
    // Reading extra certificates slows both sides alike, which flatters the ratio.
    const bare = row("without NODE_EXTRA_CA_CERTS", { ...process.env, NODE_EXTRA_CA_CERTS: undefined });
    writeFileSync(join(cwd, "psc.yaml"), "version: 1\n");
    return [alone, row("with psc.yaml"), bare];
  });
  printTable("psc check of a small specification, against node -e 0", [["work", "ms", "ratio", "target"], ...rows]);
}

const families: [string, number, (count: number) => Record<string, string>][] = [
  ["states", 10_000, (count) => ({ "a.psc": manyStates(count) })],
  ["protocols", 1000, (count) => ({ "a.psc": manyProtocols(count) })],
  ["files", 500, manyFiles],
  ["roles", 30, (count) => ({ "a.psc": manyRoles(count) })],
];

function run(command: string, files: Record<string, string>): Measurement {
  return inScratch((cwd) => {
    mkdirSync(join(cwd, "specs"));
    for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, "specs", name), text);
    const measurement = measure([...psc, command, "specs"], cwd, 300);
    return measurement.status === 0 ? measurement : { ...measurement, seconds: Infinity };
  });
}

function scale(): void {
  const rows = families.flatMap(([noun, count, make]) =>
    ["check", "generate", "fmt"].map((command) => {
      const [small, large] = [run(command, make(count)), run(command, make(10 * count))];
      const ratios = [large.seconds / small.seconds, large.megabytes / small.megabytes];
      return [
        `${count.toLocaleString("en")} ${noun}`,
        command,
        small.seconds.toFixed(2),
        small.megabytes.toFixed(0),
        command === "check" ? verdict(small.seconds <= 2 && small.megabytes <= 300) : "",
        ...ratios.map((ratio) => ratio.toFixed(1)),
        verdict(ratios.every((ratio) => ratio <= 12)),
      ];
    }),
  );
  const head = ["input", "command", "s", "MB", "2 s, 300 MB", "10×: time", "10×: memory", "12"];
  printTable("Large inputs, and ten times as large", [head, ...rows]);
}

const formatted = (text: string): string => format({ path: "", text }).text;

async function editor(): Promise<void> {
  const client = await startEditor(tmpdir());
  const rows: string[][] = [];
  for (const [name, text] of [
    ["400 states", manyStates(400)],
    ["125 protocols", formatted(manyProtocols(125))],
    ["400 states with notices", careless({ states: 400, roles: 5, reach: 5 })],
  ] as const) {
    const times: number[] = [];
    const known = (await client.type(name, text)).length;
    for (let edit = 0; edit < 50; edit++) {
      const before = performance.now();
      const { length } = await client.type(name, `${text}message spare${edit}\n`);
      times.push(performance.now() - before);
      if (length !== known + 1) throw new Error("an edit did not get its warning");
    }
    const slow = times.toSorted((a, b) => a - b)[47] ?? 0;
    rows.push([
      name,
      String(text.split("\n").length),
      median(times).toFixed(0),
      slow.toFixed(0),
      `100 ${verdict(slow <= 100)}`,
    ]);
  }
  client.server.kill();
  printTable("From an edit to its findings, in milliseconds", [
    ["specification", "lines", "median", "95th percentile", "target"],
    ...rows,
  ]);
  const times = await hoversDuringSearch();
  printTable("A hover during a long search for notices, in milliseconds", [
    ["specification", "hovers", "median"],
    ["1,000 states with notices", String(times.length), median(times).toFixed(0)],
  ]);
}

/** From the pause after the file is opened until the search publishes its findings. */
async function hoversDuringSearch(): Promise<number[]> {
  const client = await startEditor(tmpdir());
  const text = careless({ states: 1000, roles: 8, reach: 500, callEvery: 50 });
  const line = text.split("\n").findIndex((one) => one.startsWith("protocol "));
  const place = { textDocument: { uri: client.uriOf("long") }, position: { line, character: "protocol ".length } };
  await client.type("long", text);
  const ended = client.findings("long").then(() => true);
  const times: number[] = [];
  for (let wait = 500; !(await Promise.race([ended, setTimeout(wait, false)])); wait = 20) {
    const before = performance.now();
    if (!(await client.connection.sendRequest("textDocument/hover", place))) throw new Error("a hover got no answer");
    times.push(performance.now() - before);
  }
  client.server.kill();
  return times;
}

export const compilerSuites: Record<string, Suite> = { start, scale, editor };
