// Shows a command of the built `psc`, and runs it.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../..", import.meta.url));

export function psc(args: readonly string[], { expected = 0, cwd = root } = {}): void {
  console.log(`$ psc ${args.join(" ")}`);
  const { status } = spawnSync(process.execPath, [join(root, "dist/cli.js"), ...args], {
    cwd,
    stdio: ["ignore", 1, 1],
  });
  if (status !== expected) throw new Error(`psc has ended with status ${status}, not ${expected}`);
}
