// Installs the peers if need be, and runs the benchmarks from a bundle, as the package itself is built.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { build } from "esbuild";

function run(command, args, options = {}) {
  const { status } = spawnSync(command, args, { stdio: "inherit", ...options });
  if (status !== 0) process.exit(status ?? 1);
}

if (!existsSync("bench/peers/node_modules")) run("npm", ["ci"], { cwd: "bench/peers" });
await build({
  entryPoints: { main: "bench/main.ts", members: "bench/network/members.ts" },
  outdir: "node_modules/.cache/bench",
  outExtension: { ".js": ".mjs" },
  bundle: true,
  platform: "node",
  format: "esm",
  target: "node20.20",
  external: ["yaml", "ts-morph", "vscode-jsonrpc"],
});
run(process.execPath, ["--expose-gc", "node_modules/.cache/bench/main.mjs", ...process.argv.slice(2)], {
  // Debian puts nats-server where only root looks.
  env: { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` },
});
