// Real builds, with the plugins of the built package.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import * as esbuild from "esbuild";
import { rollup, watch } from "rollup";
import * as vite from "vite";
import { expect, onTestFinished, test, vi } from "vitest";
import { explain } from "../../src/index.js";
import { inChromium, show } from "../diagram/browser.js";
import { good, project } from "../project/support.js";

const pluginFor = async (name: string) => (await import(resolve(`dist/esm/${name}.js`))).default;
const program = `import { createAgent } from "psc-lang/runtime";
import { GreetA, GreetB } from "./generated/greet.ts";
const [a, b] = await Promise.all(["a", "b"].map((name) => createAgent({ name })));
b.serve(GreetB({}));
const { final } = await a.start(GreetA({ Start: ({ send }) => send.hello() }), { roles: { B: "b" } });
await Promise.all([a.close(), b.close()]);
console.log((globalThis.final = final));`;

function setUp(spec = good) {
  const root = project({ "psc.yaml": "version: 1\n", "greet.psc": spec, "main.js": program });
  mkdirSync(join(root, "node_modules"));
  symlinkSync(resolve("."), join(root, "node_modules/psc-lang"), "junction");
  return root;
}

const esbuildOptions = async (root: string): Promise<esbuild.BuildOptions> => ({
  absWorkingDir: root,
  entryPoints: ["main.js"],
  bundle: true,
  format: "esm",
  logLevel: "silent",
  outfile: "bundle.mjs",
  plugins: [(await pluginFor("esbuild"))()],
});

const builds: Record<string, (root: string) => Promise<unknown>> = {
  esbuild: async (root) => esbuild.build(await esbuildOptions(root)),
  async rollup(root) {
    const typescript = { name: "typescript", transform: (code) => esbuild.transformSync(code, { loader: "ts" }).code };
    const plugins = [(await pluginFor("rollup"))({ cwd: root }), typescript];
    return (await rollup({ input: join(root, "main.js"), external: /^psc-lang/, plugins })).write({
      file: join(root, "bundle.mjs"),
    });
  },
  async vite(root) {
    const output = { entryFileNames: "bundle.mjs", codeSplitting: false };
    const build = {
      outDir: ".",
      emptyOutDir: false,
      modulePreload: false,
      rolldownOptions: { input: join(root, "main.js"), output },
    };
    return vite.build({ root, configFile: false, logLevel: "silent", plugins: [(await pluginFor("vite"))()], build });
  },
};

test.each(Object.entries(builds))("%s generates during the build, and fails it on a finding", async (_, build) => {
  const root = setUp();
  await build(root);
  expect(spawnSync(process.execPath, ["bundle.mjs"], { cwd: root, encoding: "utf8" }).stdout).toBe("Done\n");
  writeFileSync(join(root, "greet.psc"), explain("blind").failing);
  await expect(build(root)).rejects.toThrow(/greet\.psc:4:\d+[^]*blind|blind[^]*greet\.psc:4:\d+/);
});

const soon = (check: () => void) => vi.waitFor(check, { timeout: 30_000 });
const edited = good.replace("message hello", "message hello(edited?: int)");

test("esbuild's watch mode follows the specification", async () => {
  const root = setUp();
  const context = await esbuild.context(await esbuildOptions(root));
  onTestFinished(() => context.dispose());
  await context.watch();
  await soon(() => expect(readFileSync(join(root, "bundle.mjs"), "utf8")).toContain("hello"));
  writeFileSync(join(root, "greet.psc"), edited);
  await soon(() => expect(readFileSync(join(root, "bundle.mjs"), "utf8")).toContain("edited"));
});

/** Each starts a watch mode in `root`, and calls `built` after every build. */
const watchers: Record<string, (root: string, options: object, built: () => void) => Promise<void>> = {
  ...Object.fromEntries(
    Object.entries({
      "an entry point": { entryPoints: ["src/plain.js"] },
      "a glob": { entryPoints: ["./src/plain*.js"] },
      stdin: { stdin: { contents: "console.log(1)" } },
    }).map(([name, entry]) => [
      `esbuild with ${name}`,
      async (root, options, built) => {
        const plugins = [(await pluginFor("esbuild"))(options), { name: "end", setup: (build) => build.onEnd(built) }];
        const context = await esbuild.context({
          ...entry,
          absWorkingDir: root,
          outdir: "dist",
          logLevel: "silent",
          plugins,
        });
        onTestFinished(() => context.dispose());
        await context.watch();
      },
    ]),
  ),
  async rollup(root, options, built) {
    const plugins = [(await pluginFor("rollup"))({ ...options, cwd: root })];
    const watcher = watch({ input: join(root, "src/plain.js"), output: { dir: join(root, "dist") }, plugins });
    onTestFinished(() => watcher.close());
    watcher.on("event", ({ code }) => (code === "END" ? built() : undefined));
  },
  async "vite build"(root, options, built) {
    const build = { watch: {}, rolldownOptions: { input: join(root, "src/plain.js") } };
    const plugins = [(await pluginFor("vite"))(options)];
    const watcher = await vite.build({ root, configFile: false, logLevel: "silent", plugins, build });
    if (!("on" in watcher)) throw new Error("Vite is not watching");
    onTestFinished(() => watcher.close());
    watcher.on("event", ({ code }) => (code === "END" ? built() : undefined));
  },
  async "vite dev"(root, options, built) {
    const plugins = [(await pluginFor("vite"))(options)];
    const server = { middlewareMode: true, ws: false as const };
    const dev = await vite.createServer({ root, configFile: false, logLevel: "silent", plugins, server });
    onTestFinished(() => dev.close());
    await soon(() => expect(Object.keys(dev.watcher.getWatched())).toContain(join(root, "../services/billing")));
    built();
  },
};

test.each(Object.entries(watchers))("%s sees a new specification in a new folder", async (_, start) => {
  const top = project({ "app/src/plain.js": "console.log(1);", "services/billing/billing.psc": good });
  const built = vi.fn();
  await start(join(top, "app"), { files: "../services/*/*.psc" }, () => void built());
  await soon(() => expect(built).toHaveBeenCalled());
  mkdirSync(join(top, "services/search"));
  writeFileSync(join(top, "services/search/search.psc"), good);
  await soon(() => expect(existsSync(join(top, "app/generated/search.ts"))).toBe(true));
});

test("Vite's dev server starts in spite of an error, and generates once that is mended", async () => {
  const root = setUp(explain("blind").failing);
  const customLogger = { ...vite.createLogger("silent"), error: vi.fn() };
  const plugins = [(await pluginFor("vite"))()];
  const server = await vite.createServer({
    root,
    configFile: false,
    customLogger,
    plugins,
    server: { middlewareMode: true, ws: false },
  });
  onTestFinished(() => server.close());
  expect(customLogger.error.mock.calls[0]![0]).toContain("error[blind]");
  await soon(() => {
    if (!Object.values(server.watcher.getWatched()).flat().includes("greet.psc")) throw new Error("not watched yet");
  });
  writeFileSync(join(root, "greet.psc"), edited);
  await soon(() => expect(readFileSync(join(root, "generated/greet.ts"), "utf8")).toContain("edited"));
});

inChromium("a browser bundle runs on the in-memory transport", async () => {
  const root = setUp();
  await builds.esbuild!(root);
  const page = await show("<!doctype html>");
  await page.addScriptTag({ path: join(root, "bundle.mjs"), type: "module" });
  expect(await (await page.waitForFunction("globalThis.final")).jsonValue()).toBe("Done");
});
