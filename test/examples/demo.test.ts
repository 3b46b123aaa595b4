import { expect, test } from "vitest";
import { countProcesses, run } from "./run.js";

test("the demo refuses a blind protocol, runs a recursive one with loss, and ends with the vote", () => {
  const [install = "", vote = ""] = run("demo").split("\n4. ");
  expect(install).toMatch(/error.*blind/);
  expect(countProcesses(install)).toBe(3);
  expect(install.match(/(?<=both: installed )\w+/g)).toEqual(["highlight", "markdown", "server", "blog"]);
  expect(install).toMatch(/lost [1-9]\d* of/);
  expect(countProcesses(vote)).toBe(6);
  expect(vote).toMatch(/Resolved: .*\n\nAll 6 agree on the ending: Carried\.\n$/);
});
