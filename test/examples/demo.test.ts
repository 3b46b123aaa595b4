import { expect, test } from "vitest";
import { countProcesses, run } from "./run.js";

test("the demo refuses a blind protocol, runs a recursive one with loss, votes, and ends with an order that outlives a kill", () => {
  const [install = "", vote = "", saga = ""] = run("demo").split(/\n[45]\. /);
  expect(install).toMatch(/error.*blind/);
  expect(countProcesses(install)).toBe(3);
  expect(install.match(/(?<=both: installed )\w+/g)).toEqual(["highlight", "markdown", "server", "blog"]);
  expect(install).toMatch(/lost [1-9]\d* of/);
  expect(countProcesses(vote)).toBe(6);
  expect(vote).toMatch(/Resolved: .*\n\nAll 6 agree on the ending: Carried\.\n$/);
  expect(countProcesses(saga)).toBe(6);
  expect(saga.match(/The provider charges/g)).toHaveLength(1);
  expect(saga).toMatch(/under the key (\S+)\.\n.*kill -9.*\bopen\b.*started again.*knows the key \1,.*\bended\b/s);
  expect(saga).toMatch(/All 5 agree on the ending: Delivered\. The card was charged once\.\n$/);
});
