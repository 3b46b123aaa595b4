// Runs the built program; `npm test` builds it first.
import { spawn, spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { onTestFinished } from "vitest";

export const cli = resolve("dist/cli.js");

export function run(cwd: string, ...words: string[]) {
  return spawnSync(process.execPath, [cli, ...words], { cwd, encoding: "utf8", maxBuffer: 2 ** 26 });
}

/** For the length of one test. */
export function launch(cwd: string, ...words: string[]) {
  const child = spawn(process.execPath, [cli, ...words], { cwd });
  onTestFinished(() => void child.kill());
  return child;
}
