// Builds dist/: the library and the runtime as ES modules, the runtime again for pages, declarations, and `psc`.
import { spawnSync } from "node:child_process";
import { chmodSync, copyFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { buildForPages } from "./build-for-pages.mjs";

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

// Bun and Deno take the build for Node, but lack ciphers or hashes that it uses. They get a page's, by `imports`.
const CRYPTO = ["cipher", "primitives"];
const cryptoEntries = CRYPTO.flatMap((name) => [
  [name, `src/runtime/security/${name}.ts`],
  [`${name}-noble`, `src/runtime/security/${name}.browser.ts`],
]);
const cryptoImports = CRYPTO.map((name) => {
  const noble = `./${name}-noble.js`;
  return [`#${name}`, { bun: noble, deno: noble, default: `./${name}.js` }];
});
const cryptoByHost = (bundler) =>
  bundler.onResolve({ filter: /\/(cipher|primitives)\.js$/ }, ({ path, resolveDir }) =>
    dirname(resolve(resolveDir, path)) === resolve("src/runtime/security")
      ? { path: `#${basename(path, ".js")}`, external: true }
      : undefined,
  );

const runtime = {
  runtime: "src/runtime/index.ts",
  "runtime-v1": "src/runtime/v1.ts",
  nats: "src/runtime/nats.ts",
  websocket: "src/runtime/websocket.ts",
  "websocket-server": "src/runtime/websocket-server.ts",
  sqlite: "src/runtime/sqlite.ts",
  testing: "src/runtime/testing/index.ts",
};

const library = {
  ...shared,
  entryPoints: {
    ...runtime,
    ...Object.fromEntries(cryptoEntries),
    index: "src/index.ts",
    vite: "src/plugin/vite.ts",
    rollup: "src/plugin/rollup.ts",
    esbuild: "src/plugin/esbuild.ts",
  },
  format: "esm",
  splitting: true,
  plugins: [{ name: "crypto", setup: cryptoByHost }],
  // Two folders deep, like the sources, which find templates/ by a relative URL.
  outdir: "dist/esm",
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
  minifySyntax: true,
  banner: { js: '(function (require, moduleUrl) {"use strict";' },
  footer: { js: "})" },
};

// `psc check` runs on every save, so it has a bundle without the other commands, which takes half as long to load.
const otherCommands = (bundler) =>
  bundler.onResolve({ filter: /.*/ }, ({ kind, path, importer }) =>
    kind === "dynamic-import" && importer.endsWith("program.ts") && path !== "./check.js"
      ? { external: true }
      : undefined,
  );
const check = {
  ...program,
  outfile: "dist/cli/check.cjs",
  minify: true,
  plugins: [{ name: "lean", setup: otherCommands }],
};

rmSync("dist", { recursive: true, force: true });
const pages = buildForPages(Object.values(runtime), "dist/browser");
await Promise.all([build(library), build(program), build(check), pages]).catch(() => process.exit(1));
// A CommonJS launcher starts sooner.
writeFileSync("dist/package.json", '{ "type": "commonjs" }\n');
writeFileSync("dist/esm/package.json", JSON.stringify({ type: "module", imports: Object.fromEntries(cryptoImports) }));
const tsc = ["node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json", "--emitDeclarationOnly", "--noCheck"];
if (spawnSync(process.execPath, tsc, { stdio: ["ignore", 2, 2] }).status !== 0) process.exit(1);
// The cache only saves time. Whatever goes wrong in these sample runs is for the tests to report.
for (const sample of [
  ["check", "specs/purchase.psc"],
  ["inspect", "specs/voting.psc"],
])
  spawnSync(process.execPath, ["scripts/cache-code.cjs", ...sample], { stdio: "ignore", timeout: 30_000 });
copyFileSync("scripts/launcher.cjs", "dist/cli.js");
chmodSync("dist/cli.js", 0o755);
