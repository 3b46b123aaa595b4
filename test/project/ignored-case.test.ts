// Generation on a file system that ignores letter case, which is imitated so that it is tested on every system.
import { readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { generateFiles } from "../../src/project/generate-files.js";
import { filesIn, good, project } from "./support.js";

vi.mock("node:fs", async (original) => {
  const fs = await original<typeof import("node:fs")>();
  const paths = await import("node:path");
  const stored = (path) => {
    if (typeof path !== "string" || fs.existsSync(path)) return path;
    const folder = stored(paths.dirname(path));
    const names = fs.existsSync(folder) ? fs.readdirSync(folder) : [];
    return paths.join(
      folder,
      names.find((name) => name.toLowerCase() === paths.basename(path).toLowerCase()) ?? paths.basename(path),
    );
  };
  const ignoringCase =
    (call) =>
    (path, ...rest) =>
      call(stored(path), ...rest);
  const names = [
    "accessSync",
    "existsSync",
    "mkdirSync",
    "readFileSync",
    "rmSync",
    "rmdirSync",
    "statSync",
    "writeFileSync",
  ];
  return {
    ...fs,
    ...Object.fromEntries(names.map((name) => [name, ignoringCase(fs[name])])),
    realpathSync: Object.assign(ignoringCase(fs.realpathSync), { native: ignoringCase(fs.realpathSync.native) }),
    // A file that is replaced keeps the spelling of its name.
    renameSync: (from, to) => fs.renameSync(stored(from), stored(to) === stored(from) ? to : stored(to)),
  };
});

test("a rename in letter case renames the output, and does not remove it", async () => {
  const cwd = project({ "order.psc": good });
  await generateFiles(["."], { cwd });
  renameSync(join(cwd, "order.psc"), join(cwd, "Order.psc"));
  await generateFiles(["."], { cwd });
  expect(filesIn(join(cwd, "generated"))).toEqual(["Order.ts"]);
  expect(readFileSync(join(cwd, "generated/ORDER.ts"), "utf8")).toContain("from ../Order.psc.");
  expect((await generateFiles(["ORDER.psc"], { cwd, check: true })).ok).toBe(true);
});

test("an output whose name alone is out of date is written again", async () => {
  const cwd = project({ "Order.psc": good });
  await generateFiles(["."], { cwd });
  renameSync(join(cwd, "generated/Order.ts"), join(cwd, "generated/order.ts"));
  await generateFiles(["."], { cwd });
  expect(filesIn(join(cwd, "generated"))).toEqual(["Order.ts"]);
});

test("a folder that is renamed in letter case loses no output", async () => {
  const cwd = project({ "x/a.psc": good, "y/a.psc": good });
  await generateFiles(["."], { cwd });
  renameSync(join(cwd, "x"), join(cwd, "X"));
  await generateFiles(["."], { cwd });
  expect(readFileSync(join(cwd, "generated/X/a.ts"), "utf8")).toContain("from ../../X/a.psc.");
  expect((await generateFiles(["."], { cwd, check: true })).ok).toBe(true);
});
