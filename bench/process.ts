// Measures a whole process.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

export interface Measurement {
  readonly seconds: number;
  readonly megabytes: number;
  readonly stdout: string;
  /** Null if it was stopped for taking too long. */
  readonly status: number | null;
}

export const psc = [process.execPath, resolve("dist/cli.js")];

export function inScratch<T>(work: (folder: string) => T): T {
  const folder = mkdtempSync(join(tmpdir(), "psc-bench-"));
  try {
    return work(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** The peak memory comes from GNU time. */
export function measure(command: readonly string[], cwd: string, limit = 120): Measurement {
  const report = join(cwd, "time.txt");
  const start = performance.now();
  const wrapped = ["-f", "%M", "-o", report, "timeout", String(limit), ...command];
  const { stdout, status, error } = spawnSync("/usr/bin/time", wrapped, { cwd, encoding: "utf8", maxBuffer: 2 ** 28 });
  const seconds = (performance.now() - start) / 1000;
  if (error) throw new Error("this benchmark needs GNU time, at /usr/bin/time", { cause: error });
  const megabytes = Number(readFileSync(report, "utf8").trim().split("\n").at(-1)) / 1024;
  return { seconds, megabytes, stdout, status: status === 124 ? null : status };
}
