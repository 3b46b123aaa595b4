import { expect, test } from "vitest";
import * as z from "zod/mini";
import { checkFiles } from "../../src/index.js";
import { schema } from "../../src/project/config-schema.js";
import { good, project, warned } from "./support.js";

const findingsOf = async (text: string, config = "") => {
  const { findings } = await checkFiles([], { cwd: project({ "a.psc": text, "psc.yaml": `version: 1\n${config}` }) });
  return findings.map(({ level, code, line }) => `${level} ${code} ${line}`);
};
const withLine = (line: string) => good.replace("  final Done", `${line}\n  final Done`);

test.each([
  ["// psc-ignore unused: for later\n\n/// Spare.\nmessage spare", []],
  ["message spare // psc-ignore unused: for later", []],
  ["/* psc-ignore unreachable-state: for later */ final Spare", []],
  ["// psc-ignore unused: for later\nmessage spare\nmessage other", ["warning unused 6"]],
  ["// psc-ignore unreachable-state: wrong code\nmessage spare", ["warning stale-ignore 4", "warning unused 5"]],
  ["// psc-ignore unused:\nmessage spare", ["warning invalid-ignore 4", "warning unused 5"]],
  ["// psc-ignore duplicate-name: please\nmessage hello", ["warning invalid-ignore 4", "error duplicate-name 5"]],
  ["// psc-ignore unused: not judged while there is an error\nmessage spare(x: Missing)", ["error unknown-name 5"]],
])("%j gives %j", async (line, expected) => {
  expect(await findingsOf(withLine(line))).toEqual(expected);
});

test("psc.yaml sets the level of a warning, and of no error", async () => {
  expect(await findingsOf(warned, "warnings: { unused: error }")).toEqual(["error unused 2"]);
  expect(await findingsOf(warned, "warnings:\r\n\tunused: off")).toEqual([]);
  await expect(findingsOf(warned, "warnings:\n  blind: off")).rejects.toThrow(/psc.yaml:3:3: .*cannot be silenced/);
  await expect(findingsOf(warned, "bounds:\n  recursoin: 2")).rejects.toThrow(
    /psc.yaml:3:3: .*Did you mean `recursion`/,
  );
  await expect(findingsOf(warned, "bounds:\n  recursion: 0")).rejects.toThrow(/psc.yaml:3:14: .*1 or more/);
});

// After a change to the settings, run vitest with -u.
test("the JSON Schema is that of the settings", async () => {
  await expect(`${JSON.stringify(z.toJSONSchema(schema, { target: "draft-7" }), null, 2)}\n`).toMatchFileSnapshot(
    "../../psc.schema.json",
  );
});
