import { expect, test } from "vitest";
import { countProcesses, run } from "./run.js";

test("the demo refuses a blind protocol, runs a recursive one with loss, votes, and takes orders through a crash, a cancel, a deadline and a death", () => {
  const [install = "", vote = "", saga = ""] = run("demo").split(/\n[45]\. /);
  expect(install).toMatch(/error.*blind/);
  expect(countProcesses(install)).toBe(3);
  expect(install.match(/(?<=both: installed )\w+/g)).toEqual(["highlight", "markdown", "server", "blog"]);
  expect(install).toMatch(/lost [1-9]\d* of/);
  expect(countProcesses(vote)).toBe(6);
  expect(vote).toMatch(/Resolved: .*\n\nAll 6 agree on the ending: Carried\.\n$/);
  expect(countProcesses(saga)).toBe(6);
  const [, crash = "", cancel, deadline, death] = saga.split(/\nA (?=crash|cancel|deadline|death)/);
  expect(crash.match(/The provider charges/g)).toHaveLength(1);
  expect(crash).toMatch(/under the key (\S+)\.\n.*kill -9.*\bopen\b.*started again.*knows the key \1,.*: Delivered/s);
  expect(cancel).toMatch(/charges 4200.*puts the piano back.*refunds 4200.*: Refunded/s);
  expect(deadline).toMatch(/charges 4200.*the order is late.*refunds 4200.*: Refunded/s);
  expect(death).toMatch(/charges 4200.*kill -9.*lost its warehouse.*refunds 4200.*: Refunded/s);
  expect(saga).toMatch(/Four orders, 4 charges and 3 refunds\.\n$/);
});
