// These load the built package by its name, as a user's program does.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { build } from "esbuild";
import { rollup } from "rollup";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };

const evaluate = (code) =>
  JSON.parse(execFileSync(process.execPath, ["--input-type=module", "-e", code], { encoding: "utf8" }));

test("every exported file is built", () => {
  const paths = Object.values(manifest.exports).flatMap((entry) =>
    typeof entry === "string" ? entry : Object.values(entry),
  );
  expect([...paths, manifest.bin.psc].filter((path) => !existsSync(path))).toEqual([]);
});

test("the library finds its templates and lazy parts", () => {
  const changed = evaluate(`
    import * as psc from "psc-lang";
    const { outputs } = await psc.generateFiles(["specs/purch*.psc"], { check: true });
    console.log(JSON.stringify(outputs.map((output) => output.file)));`);
  expect(changed).toEqual(["generated/purchase.ts"]);
});

test("the runtime loads none of the compiler", async () => {
  const loaded = async (...entryPoints) => {
    const options = { bundle: true, write: false, treeShaking: false, outdir: "unwritten" };
    const { outputFiles = [] } = await build({
      ...options,
      entryPoints,
      platform: "node",
      format: "esm",
      packages: "external",
    });
    return outputFiles.map((file) => file.text).join();
  };
  expect(await loaded("./dist/esm/index.js")).toContain("EmbeddedActionsParser");
  expect(await loaded("./dist/esm/runtime.js", "./dist/esm/runtime-v1.js", "./dist/esm/testing.js")).not.toMatch(
    /EmbeddedActionsParser|ts-morph/,
  );
});

test("Rollup can bundle a Node program into one file", async () => {
  const bundle = await rollup({ input: "dist/esm/runtime.js", external: ["yaml"] });
  expect((await bundle.generate({ format: "es" })).output).toHaveLength(1);
});
