// Projects as they are typed and checked out on Windows.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { format } from "../../src/compiler/format.js";
import { checkFiles } from "../../src/project/check-files.js";
import { formatFiles } from "../../src/project/format-files.js";
import { generateFiles } from "../../src/project/generate-files.js";
import { verifyFile } from "../../src/project/verify-file.js";
import { good, project } from "./support.js";

const crlf = (text) => text.replaceAll("\n", "\r\n");

test("backslashes separate folders in psc.yaml, paths, globs and imports", async () => {
  expect((await checkFiles([], { cwd: "test/faults/cases/glob-with-backslashes" })).files).toEqual(["specs/ping.psc"]);
  const cwd = project({
    "psc.yaml": "version: 1\nfiles: s\\deep\nout: src\\gen\n",
    "s/deep/a.psc": String.raw`import { hello } from "..\\..\\[old]\\b.psc"` + good.replace("message hello", ""),
    "[old]/b.psc": "message hello",
  });
  expect(await generateFiles([], { cwd })).toMatchObject({ findings: [], outputs: [{ file: "src/gen/a.ts" }] });
  expect((await generateFiles([], { cwd, out: ".\\x\\y\\" })).outputs).toMatchObject([{ file: "x/y/a.ts" }]);
  for (const path of ["s\\deep\\a.psc", ".\\s\\", "s\\**\\*.psc", "s/*\\a.psc", "s\\{deep,other}\\*.psc"])
    expect((await checkFiles([path], { cwd })).files).toEqual(["s/deep/a.psc"]);
  expect((await verifyFile("s\\deep\\a.psc", { cwd })).sources[0]!.path).toBe("s/deep/a.psc");
  expect((await checkFiles(["\\[old\\]/*.psc"], { cwd })).files).toEqual(["[old]/b.psc"]);
});

test("an output with CRLF is up to date and left alone, until it really differs", async () => {
  const cwd = project({ "a.psc": good });
  const output = join(cwd, "generated/a.ts");
  await generateFiles(["."], { cwd });
  const checkedOut = crlf(readFileSync(output, "utf8"));
  writeFileSync(output, checkedOut);
  expect((await generateFiles(["."], { cwd, check: true })).ok).toBe(true);
  await generateFiles(["."], { cwd });
  expect(readFileSync(output, "utf8")).toBe(checkedOut);
  writeFileSync(output, checkedOut.replace("hello", "hullo"));
  expect((await generateFiles(["."], { cwd, check: true })).ok).toBe(false);
});

test("a specification with CRLF counts as formatted, and gives the same code", async () => {
  const { text } = format({
    path: "a.psc",
    text: `/* One\n   two */\n/// Three\n/// four\n${good.replace("  message", "  /// Five\n  message")}`,
  });
  const outputs: string[] = [];
  for (const spec of [text, crlf(text)]) {
    const cwd = project({ "a.psc": spec });
    expect((await formatFiles(["."], { cwd, check: true })).changed).toEqual([]);
    await generateFiles(["."], { cwd });
    outputs.push(readFileSync(join(cwd, "generated/a.ts"), "utf8"));
  }
  expect(outputs[1]).toBe(outputs[0]);
});
