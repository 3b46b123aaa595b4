import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";

test("the demo refuses a blind protocol, then runs a recursive one as three processes that lose datagrams", () => {
  const args = ["--import", "tsx", "examples/demo/main.ts"];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: "utf8", timeout: 58_000 });
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  expect(stdout).toMatch(/error.*blind/);
  expect(new Set(stdout.match(/process \d+/g)).size).toBe(3);
  expect(stdout.match(/(?<=both: installed )\w+/g)).toEqual(["highlight", "markdown", "server", "blog"]);
  expect(stdout).toMatch(/lost [1-9]\d* of/);
});
