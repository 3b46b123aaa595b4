// What the benchmarks share: the peers' packages, medians and tables.
import { createRequire } from "node:module";
import { join } from "node:path";

/** The peers are installed apart from the package's own dependencies. */
export const peers = createRequire(join(process.cwd(), "bench/peers/package.json"));

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

export function verdict(met: boolean): string {
  return met ? "met" : "MISSED";
}

export function printTable(title: string, rows: readonly (readonly string[])[]): void {
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0))) ?? [];
  const lines = rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join("  ")
      .trimEnd(),
  );
  console.log(`\n${title}\n${lines.join("\n")}`);
}

export type Suite = () => Promise<void> | void;
