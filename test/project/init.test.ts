import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { initProject } from "../../src/project/init.js";
import { project } from "./support.js";

test.each([
  [undefined, "node_modules/\n*.key\n"],
  ["", "*.key\n"],
  ["dist", "dist\n*.key\n"],
  ["# caf\u00e9\r\n# *.key\r\n", "# caf\u00e9\r\n# *.key\r\n*.key\r\n"],
  ["*.key\r\ndist", "*.key\r\ndist"],
])("git ignores keys where .gitignore was %j", async (before, after) => {
  const cwd = project(before === undefined ? {} : { ".gitignore": Buffer.from(before, "latin1") });
  expect((await initProject(cwd)).includes(".gitignore")).toBe(before !== after);
  expect(readFileSync(join(cwd, ".gitignore"), "latin1")).toBe(after);
  const git = (...words) => execFileSync("git", words, { cwd, encoding: "utf8", stdio: "pipe" });
  git("init");
  expect(git("check-ignore", "src/ada.key", "psc.yaml")).toBe("src/ada.key\n");
});
