import { expect, test } from "vitest";
import { countProcesses, run } from "./run.js";

test("the meeting amends an amendment, and votes from the inside out", () => {
  const output = run("voting");
  expect(countProcesses(output)).toBe(6);
  // Several members race to second.
  expect(output.replaceAll(/Seconded by \w+/g, "Seconded")).toContain(`MINUTES
north moves: spend 900 on the garden.
    Seconded.
    south moves to amend the motion: spend 200 on the garden.
        Seconded.
        east moves to amend the amendment: spend 600 on the garden.
            Seconded.
            The question is put: 600 rather than 200.
            Carried, 3 to 1.
        The question is put: 600 rather than 900.
        Carried, 4 to 1.
    The question is put: 600 rather than 0.
    Carried, 4 to 1.
Resolved: spend 600 on the garden.
`);
});

test("the contract net drops a winner that is killed, and gets the job done", () => {
  const output = run("contract-net");
  expect(countProcesses(output)).toBe(5);
  expect(output).toContain("tiny refuses");
  expect(output).toContain("The job goes to budget and steady.");
  expect(output.match(/\w+ delivers.*/g)).toEqual(["steady delivers 240 frames."]);
  expect(output.match(/\w+(?= has not answered)/g)).toEqual(["budget"]);
  expect(output).toContain("studio: Done\nbudget: SIGKILL\n");
});

test("the team is formed at the second try, and three members lead in turn", () => {
  const output = run("teamwork");
  expect(countProcesses(output)).toBe(6);
  expect(output.match(/^\d(?=\. )/gm)).toEqual(["1", "2", "2", "3", "4"]);
  expect(output.match(/(?<=trying ).*/g)).toEqual(["drone, mapper, rover.", "mapper, rover, sonar."]);
  expect(output.match(/\w+ leads .*/g)).toEqual([
    "sonar leads task division.",
    "ship leads means-end analysis.",
    "mapper leads action allocation.",
  ]);
  expect(output).toContain("Agreed: sonar will scan, rover will sample, mapper will chart, ship will supply.");
  expect(output.match(/^\w+(?=: Achieved$)/gm)).toEqual(["ship", "sonar", "rover", "mapper"]);
});
