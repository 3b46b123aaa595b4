import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { blocksOf } from "../docs/pages.js";
import { broken, good, project, warned } from "../project/support.js";
import { cli, run } from "./support.js";

const files = { "good.psc": good, "broken.psc": broken, "warned.psc": warned };

function psc(line, cwd = project(files)) {
  return run(cwd, ...line.split(" ").filter(Boolean));
}

test.each([
  ["check good.psc", 0, "Checked 1 file: no errors or warnings."],
  ["check .", 1, "Checked 3 files: 1 error and 1 warning."],
  ["check warned.psc --max-warnings 1", 0, "warning[unused]"],
  ["check warned.psc --max-warnings 0", 1, "warning[unused]"],
  ["generate broken.psc", 1, "Nothing was generated."],
  ["inspect good.psc", 0, "Greet: always terminates, call depth 0"],
  ["simulate good.psc --seed 3 --loss 0.2", 0, "Ended in Done."],
  ["simulate good.psc --format mermaid", 0, "p1->>p2: hello"],
  ["--help", 0, "Usage: psc"],
])("psc %s exits with %i", (line, status, output) => {
  expect(psc(line)).toMatchObject({ status, stdout: expect.stringContaining(output) });
});

test.each([
  ["", "Usage: psc"],
  ["chek", "Did you mean check?"],
  ["check", "no psc.yaml"],
  ["check gone.psc", "no such file"],
  ["check good.psc --format xml", "pretty, json"],
  ["check good.psc --max-warnings -1", "whole number"],
  ["diagram good.psc --out good.psc", "in place of a specification"],
  ["inspect .", "it is a folder"],
  ["generate good.psc --out good.psc", "not a folder"],
  ["simulate good.psc --loss 2", "probability"],
  ["simulate good.psc --size G", "Voters=5"],
])("psc %s is wrong usage", (line, message) => {
  const result = psc(line);
  expect(result).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining(message) });
  expect(result.stderr).not.toMatch(/^\s+at |internal error/m);
});

test("simulate says why nobody crashed, and succeeds", () => {
  const { status, stdout, stderr } = psc("simulate good.psc --crash B --format json");
  expect([status, JSON.parse(stdout).crashed]).toEqual([0, null]);
  expect(stderr).toMatch(/^note: nobody crashed: no region of Greet handles .*\n$/);
});

test("JSON is alone on standard output", () => {
  const json = (line) => JSON.parse(psc(`${line} --format json`).stdout);
  expect(json("check broken.psc").findings).toMatchObject([{ code: "syntax", file: "broken.psc", line: 3 }]);
  expect(json("inspect warned.psc").protocols).toMatchObject([{ name: "Greet", terminates: "always" }]);
  expect(json("simulate warned.psc")).toMatchObject({ final: "Done", events: [{ sends: [{ message: "hello" }] }] });
});

test("inspect gives each notice's reason in words", () => {
  const cwd = project({ "a.psc": readFileSync("test/conformance/notices/ok--order-only.psc", "utf8") });
  expect(psc("inspect a.psc", cwd).stdout).toContain(
    "Bank to Warehouse  line 7  blind: so that Warehouse knows when it may act",
  );
});

test("generate --check fails until generate has run", () => {
  const cwd = project({ "psc.yaml": "version: 1\n", "a.psc": good });
  expect(["generate --check", "generate", "generate --check"].map((line) => psc(line, cwd).status)).toEqual([1, 0, 0]);
});

test("a closed pipe ends quietly, with the verdict", async () => {
  const child = spawn(process.execPath, [cli, "check", "."], { cwd: project(files) });
  child.stdout.destroy();
  let errors = "";
  child.stderr.on("data", (chunk) => (errors += chunk));
  expect([(await once(child, "close"))[0], errors]).toEqual([1, ""]);
});

test("bounds come from psc.yaml, and a flag overrides them", () => {
  const text = good.replace("A, B", "A, B[1..]").replace("final Done", "final Done property Ends: eventually Done");
  const cwd = project({ "psc.yaml": "version: 1\nbounds:\n  extraMembers: 4\n", "a.psc": text });
  expect(psc("check a.psc", cwd).stdout).toContain("Greet.Ends: checked with 1 to 5 B.");
  expect(JSON.parse(psc("verify a.psc --extra-members 0 --format json", cwd).stdout)).toMatchObject({
    reachableStates: "2",
    formulas: [{ text: "eventually Done", result: "true", note: "checked with 1 B" }],
  });
});

test.each(["commands", "properties", "ispl"])("%s.md shows what the program prints", (page) => {
  const manual = readFileSync(`docs/${page}.md`, "utf8");
  const named = blocksOf(`docs/${page}.md`).filter(({ file }) => file);
  const cwd = project(Object.fromEntries(named.map(({ file, text }) => [file, text])));
  const sessions = [...manual.matchAll(/```console\n\$ psc (.*)\n([^]*?)```/g)];
  expect(sessions.length).toBeGreaterThan(0);
  for (const [, line, output] of sessions) expect(psc(line, cwd).stdout).toBe(output);
});
