import { spawnSync } from "node:child_process";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join, resolve } from "node:path";
import Ajv from "ajv";
import { expect, test, vi } from "vitest";
import { explain } from "../../src/index.js";
import { broken, good, project, warned } from "../project/support.js";
import { launch, run } from "./support.js";

const read = (...parts) => readFileSync(join(...parts), "utf8");

test("init makes a project that runs, and overwrites nothing", () => {
  const cwd = project({ "package.json": '{\n\t"name": "mine",\n\t"scripts": { "start": "own" }\n}' });
  expect(run(cwd, "init").status).toBe(0);
  expect(JSON.parse(read(cwd, "package.json"))).toMatchObject({ name: "mine", scripts: { start: "own" } });
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(resolve("."), join(cwd, "node_modules/psc-lang"), "junction");
  const program = spawnSync(process.execPath, ["--import", import.meta.resolve("tsx"), "src/main.mts"], {
    cwd,
    encoding: "utf8",
  });
  expect(program.stdout).toBe("Come in, stranger.\nInside\n");
  expect([run(cwd, "fmt", "--check").status, run(cwd, "generate", "--check").status]).toEqual([0, 0]);
  expect(run(cwd, "init")).toMatchObject({ status: 2, stderr: expect.stringContaining("psc.yaml exists already") });
});

test("fmt leaves a broken file alone, and keeps a file's mode and links", () => {
  const cwd = project({ "a.psc": broken, "real/b.psc": good });
  chmodSync(join(cwd, "real/b.psc"), 0o640);
  symlinkSync("real/b.psc", join(cwd, "link.psc"));
  expect(run(cwd, "fmt", "--check", "link.psc")).toMatchObject({ status: 1, stdout: "Not formatted: link.psc\n" });
  expect(read(cwd, "link.psc")).toBe(good);
  expect(run(cwd, "fmt", "a.psc", "link.psc").status).toBe(1);
  expect([read(cwd, "a.psc"), statSync(join(cwd, "real/b.psc")).mode & 0o777]).toEqual([broken, 0o640]);
  expect(run(cwd, "fmt", "--check", "real").status).toBe(0);
});

test("explain shows both examples, and suggests a code", () => {
  expect(run(".", "explain", "race").stdout).toMatch(/^error\[race\][^]*Failing:[^]*Repaired:/);
  expect(run(".", "explain", "rase")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("Did you mean race?"),
  });
});

test("generate --watch follows imports, new files and renames, through errors", async () => {
  const spec = `import { hello } from "../lib/words.psc"\n${good.replace("message hello", "")}`;
  const cwd = project({ "specs/a.psc": spec });
  let output = "";
  launch(cwd, "generate", "specs", "--watch").stdout.on("data", (chunk) => (output += chunk));
  const soon = (check: () => void) => vi.waitFor(check, { timeout: 30_000 });
  const save = (name: string, text: string) => {
    writeFileSync(join(cwd, "draft"), text);
    renameSync(join(cwd, "draft"), join(cwd, name));
  };
  await soon(() => expect(output).toContain("Cannot import"));
  mkdirSync(join(cwd, "lib"));
  for (const field of ["first", "second"]) {
    save("lib/words.psc", `message hello(${field}: int)`);
    await soon(() => expect(read(cwd, "generated/a.ts")).toContain(field));
  }
  renameSync(join(cwd, "specs/a.psc"), join(cwd, "specs/b.psc"));
  await soon(() =>
    expect(["a", "b"].map((name) => existsSync(join(cwd, `generated/${name}.ts`)))).toEqual([false, true]),
  );
});

const hostile = "a b,c:%0A\n::error::</script>é.psc";

test("an annotation is one line, whatever the file is called", () => {
  const cwd = project({
    [hostile]: explain("blind").failing,
    "w.psc": `import { x } from "%0A\\n::error::##[error]"\n${warned}`,
  });
  const { status, stdout } = run(cwd, "check", ".", "--format", "github");
  const lines = stdout.trimEnd().split("\n");
  expect([status, lines.length]).toEqual([1, 2]);
  expect(lines[0]).toMatch(
    /^::error file=a b%2Cc%3A%250A%0A%3A%3Aerror%3A%3A<\/script>é\.psc,line=4,endLine=4,col=\d+,endColumn=\d+,title=blind::.*%0Ahelp: /,
  );
  expect(lines[1]).toContain('"%250A\\n::error::## [error]"');
});

test("SARIF is valid, and has each run as a code flow", () => {
  const schema = JSON.parse(read("node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"));
  const ajv = new Ajv({ schemaId: "auto", meta: false }).addMetaSchema(
    JSON.parse(read("node_modules/ajv/lib/refs/json-schema-draft-04.json")),
  );
  const codes = ["race", "hidden-choice", "dead-end", "duplicate-name", "property-failed", "unused", "syntax"];
  const cwd = project({
    [hostile]: explain("blind").failing,
    ...Object.fromEntries(codes.map((code) => [`${code}.psc`, explain(code).failing])),
  });
  const log = JSON.parse(run(cwd, "check", ".", "--format", "sarif").stdout);
  expect([ajv.validate(schema, log), ajv.errors]).toEqual([true, null]);
  expect(ajv.validate(schema, { ...log, runs: [{ ...log.runs[0], results: [{ level: "fatal" }] }] })).toBe(false);
  const [{ results, tool }] = log.runs;
  expect(results.map(({ ruleIndex }) => tool.driver.rules[ruleIndex].id)).toEqual(results.map(({ ruleId }) => ruleId));
  expect(decodeURIComponent(results[0].locations[0].physicalLocation.artifactLocation.uri)).toBe(hostile);
  expect(results[0].codeFlows[0].threadFlows[0].locations[0].location.message.text).toContain("Buyer order to Shop");
});
