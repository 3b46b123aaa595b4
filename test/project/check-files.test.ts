import { symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkFiles } from "../../src/project/check-files.js";
import { broken, good, project } from "./support.js";

test("files, folders and globs", async () => {
  const cwd = project({
    "my specs [old]/a (1).psc": good,
    "s/b.psc": good,
    "s/deep/c.psc": good,
    "s/notes.txt": "",
    "s/node_modules/d.psc": broken,
  });
  symlinkSync("..", join(cwd, "s/deep/loop"));
  symlinkSync("self", join(cwd, "s/self"));
  const files = async (...paths) => (await checkFiles(paths, { cwd })).files;
  expect(await files("my specs [old]")).toEqual(["my specs [old]/a (1).psc"]);
  expect(await files("my specs [old]/a (1).psc")).toEqual(["my specs [old]/a (1).psc"]);
  expect(await files("s", "s/b.psc", "s/deep/loop/b.psc")).toEqual(["s/b.psc", "s/deep/c.psc"]);
  expect(await files("s/**/*.psc")).toEqual(["s/b.psc", "s/deep/c.psc"]);
  expect(await files(join(cwd, "s/*.psc"))).toEqual([join(cwd, "s/b.psc")]);
  await expect(files("s/b.psc", "x/*.psc")).rejects.toThrow("No .psc file matches x/*.psc.");
  await expect(files("gone.psc")).rejects.toThrow("Cannot read gone.psc: there is no such file.");
});

test("psc.yaml is found from below", async () => {
  const root = project({ "psc.yaml": "version: 1\rfiles: [s]\r", "s/a.psc": good, "t/b.psc": broken });
  expect(await checkFiles([], { cwd: join(root, "t") })).toMatchObject({ ok: true, files: ["../s/a.psc"] });
});

test.each([
  ["version: 1\nfile: s\n", "psc.yaml:2:1: Unknown setting `file`. Did you mean `files`?"],
  ["out: x\nversion: 2\n", "psc.yaml:2:10: This release of psc needs `version: 1`."],
  ["version: 1\nout: [a]\n", "psc.yaml:2:6: `out` must be"],
  ["version: 1\nfiles: []\n", "psc.yaml:2:8: `files` must be"],
  ["version: 1\nfiles: *.psc\n", /psc.yaml:2:8: .*in quotes/],
  ["version: 1\nout: a\nout: b\n", "psc.yaml:3:1: Map keys must be unique"],
  ["", "psc.yaml:1:1: Expected settings"],
])("psc.yaml %j is refused", async (text, message) => {
  await expect(checkFiles([], { cwd: project({ "psc.yaml": text }) })).rejects.toThrow(message);
});

test.each([
  ["UTF-8 with a mark", (text) => Buffer.from(`\ufeff${text}`)],
  ["UTF-16LE", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
  ["UTF-16BE", (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
  ["UTF-16 with no mark", (text) => Buffer.from(text, "utf16le")],
])("%s is decoded", async (_, encode) => {
  const text = `// é 𝄞\n${good}`;
  const result = await checkFiles(["a.psc"], { cwd: project({ "a.psc": encode(text) }) });
  expect(result).toMatchObject({ findings: [], sources: [{ text }] });
});

test("invalid UTF-8 is located", async () => {
  const bytes = Buffer.concat([Buffer.from("// é \ufffd\n// caf"), Buffer.from("é\n", "latin1")]);
  const { findings } = await checkFiles(["a.psc"], { cwd: project({ "a.psc": bytes }) });
  expect(findings).toMatchObject([{ code: "syntax", line: 2, column: 7, help: "Save it as UTF-8." }]);
});

test("a huge file is refused", async () => {
  const cwd = project({ "a.psc": "" });
  truncateSync(join(cwd, "a.psc"), 200e6);
  expect((await checkFiles(["a.psc"], { cwd })).findings).toMatchObject([{ code: "limit" }]);
});

const importing = (path) => `import { hello } from "${path}"\n${good.replace("message hello", "")}`;

test("a fault in a shared import is reported once", async () => {
  const cwd = project({
    "a.psc": importing("lib/c.psc"),
    "d/b.psc": importing("../link.psc"),
    "lib/c.psc": "message hello(",
  });
  symlinkSync("lib/c.psc", join(cwd, "link.psc"));
  const { findings } = await checkFiles(["a.psc", "d"], { cwd });
  expect(findings).toMatchObject([{ code: "syntax", file: "lib/c.psc" }]);
});

test("a missing import is a finding in the importer", async () => {
  const { findings } = await checkFiles(["a.psc"], { cwd: project({ "a.psc": importing("./gone.psc") }) });
  expect(findings[0]).toMatchObject({ file: "a.psc", line: 1, message: expect.stringContaining("no such file") });
});
