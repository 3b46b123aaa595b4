// Builds dist/: the library and the runtime as ES modules, their declarations, and the `psc` program.
import { spawnSync } from "node:child_process";
import { chmodSync, copyFileSync, readFileSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const { dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));

// What users install stays outside. The rest is bundled, which loads many times faster.
const shared = {
  bundle: true,
  platform: "node",
  target: "node20.20",
  external: Object.keys({ ...dependencies, ...peerDependencies }),
  logLevel: "warning",
};

const library = {
  ...shared,
  entryPoints: {
    index: "src/index.ts",
    runtime: "src/runtime/index.ts",
    "runtime-v1": "src/runtime/v1.ts",
    nats: "src/runtime/nats.ts",
    vite: "src/plugin/vite.ts",
    rollup: "src/plugin/rollup.ts",
    esbuild: "src/plugin/esbuild.ts",
    testing: "src/runtime/testing/index.ts",
  },
  format: "esm",
  splitting: true,
  outdir: "dist",
  // Two folders deep, like the sources, which find templates/ by a relative URL.
  chunkNames: "chunks/[name]-[hash]",
};

// One CommonJS script, because only for those can Node 20 reuse compiled code. Its modules still start lazily.
const program = {
  ...shared,
  entryPoints: ["src/cli/main.ts"],
  format: "cjs",
  outfile: "dist/cli/main.cjs",
  // Inside the cached script, yaml adds far less to the start of a command that reads psc.yaml.
  external: shared.external.filter((name) => name !== "yaml"),
  supported: { "dynamic-import": false },
  define: { "import.meta.url": "moduleUrl" },
  minifyWhitespace: true,
};

rmSync("dist", { recursive: true, force: true });
await Promise.all([build(library), build(program)]).catch(() => process.exit(1));
const tsc = ["node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json", "--emitDeclarationOnly", "--noCheck"];
if (spawnSync(process.execPath, tsc, { stdio: ["ignore", 2, 2] }).status !== 0) process.exit(1);
// The cache only saves time. Whatever goes wrong in this sample run is for the tests to report.
spawnSync(process.execPath, ["scripts/cache-code.mjs", "check"], { stdio: "ignore", timeout: 30_000 });
copyFileSync("scripts/launcher.mjs", "dist/cli.js");
chmodSync("dist/cli.js", 0o755);
