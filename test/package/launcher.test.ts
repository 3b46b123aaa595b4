import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project } from "../project/support.js";

test("the code cache serves the bundle that it was made for, and no other of that length", () => {
  const cwd = project({ "dist/cli/main.cjs": '(function () { console.log("old"); })' });
  for (const name of ["launcher.cjs", "cache-code.cjs"]) cpSync(`scripts/${name}`, join(cwd, "scripts", name));
  const node = (...words) => spawnSync(process.execPath, words, { cwd, encoding: "utf8" }).stdout;
  node("scripts/cache-code.cjs");
  // V8 leaves this undefined if it is given no cache.
  const rejected = 'require("./scripts/launcher.cjs").script.cachedDataRejected + ""';
  const bundle = join(cwd, "dist/cli/main.cjs");
  const text = readFileSync(bundle, "utf8");
  writeFileSync(bundle, text);
  expect(node("-p", rejected)).toBe("old\nfalse\n");
  writeFileSync(bundle, text.replace("old", "new"));
  expect(node("scripts/launcher.cjs")).toBe("new\n");
});
