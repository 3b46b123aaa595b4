// The compiler as a whole process, and the language server.
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { format } from "../src/compiler/format.js";
import { startEditor } from "../test/lsp/client.js";
import { inScratch, measure, psc, type Measurement } from "./process.js";
import { manyFiles, manyProtocols, manyRoles, manyStates } from "./specs.js";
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
  ] as const) {
    const times: number[] = [];
    await client.type(name, text);
    for (let edit = 0; edit < 50; edit++) {
      const before = performance.now();
      const { length } = await client.type(name, `${text}message spare${edit}\n`);
      times.push(performance.now() - before);
      if (length !== 1) throw new Error("an edit did not get its warning");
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
}

export const compilerSuites: Record<string, Suite> = { start, scale, editor };
