import { spawnSync } from "node:child_process";
import { expect } from "vitest";

/** Runs an example, which must succeed, and gives what it has printed. */
export function run(example: string): string {
  const args = ["--import", "tsx", `examples/${example}/main.ts`];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: "utf8", timeout: 58_000 });
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  return stdout;
}

export const countProcesses = (output: string) => new Set(output.match(/is process \d+/g)).size;
