// What a page downloads to play one role.
import { bundlePage, type Download } from "./page-bundle.js";
import { printTable, type Suite, verdict } from "./support.js";

const TARGET = 30_000;
const kb = (bytes: number): string => (bytes / 1000).toFixed(1);
const row = (name: string, { files, minified, gzipped }: Download, target = ""): string[] => [
  name,
  String(files),
  kb(minified),
  kb(gzipped),
  target,
];

export const bundleSuite: Suite = async () => {
  const [{ plain, keys }, single] = await Promise.all([bundlePage(true), bundlePage(false)]);
  printTable("A page's bundle for one role, by esbuild", [
    ["", "files", "minified KB", "gzipped KB", "target"],
    row("without keys", plain, `${kb(TARGET)} ${verdict(plain.gzipped < TARGET)}`),
    row("more with keys", keys),
    row("one file, not split", single.plain),
  ]);
  const parts = new Map<string, number>();
  for (const [source, bytes] of plain.sources) {
    const part = /(?<=dist\/browser\/runtime\/).*(?=\/)/.exec(source)?.[0] ?? "the rest";
    parts.set(part, (parts.get(part) ?? 0) + bytes);
  }
  const largestFirst = [...parts].sort(([, a], [, b]) => b - a);
  printTable("Its parts, without keys", [
    ["", "minified KB"],
    ...largestFirst.map(([part, bytes]) => [part, kb(bytes)]),
  ]);
};
