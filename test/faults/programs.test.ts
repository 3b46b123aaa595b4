// The cases that are programs: each is generated, compiled under `strict` and run, as a user would.
import { readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { globSync } from "tinyglobby";
import { expect, test, vi } from "vitest";
import { generated, scratch, typeErrors } from "../codegen/support.js";

const write = scratch();
const programs = await Promise.all(
  globSync("test/faults/cases/*/run.ts").map(async (path) => {
    const name = basename(dirname(path));
    for (const spec of globSync(join(dirname(path), "*.psc")))
      write(`${name}/generated/${basename(spec, ".psc")}.ts`, await generated(readFileSync(spec, "utf8")));
    const text = readFileSync(path, "utf8");
    return { name, lines: text.split("\n"), file: write(`${name}/run.ts`, text) };
  }),
);
const errorsIn = typeErrors(
  programs.map(({ file }) => file),
  { noUncheckedIndexedAccess: false },
);

test("all five programs are found", () => expect(programs).toHaveLength(5));

test.each(programs)("$name prints ok, or is refused on its unsound line alone", async ({ lines, file }) => {
  const errors = errorsIn(file);
  expect(errors.filter(({ line }) => !lines[line]?.endsWith("// unsound"))).toEqual([]);
  if (errors.length > 0) return;
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  try {
    await import(file);
    expect(log.mock.calls).toEqual([["ok"]]);
  } finally {
    log.mockRestore();
  }
});
