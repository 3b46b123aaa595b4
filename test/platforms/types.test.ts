import { join } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { installed, PROGRAMS } from "./support.js";

const root = installed();

test("the declarations check in a page's project, which has the DOM's types and not Node's", () => {
  const program = ts.createProgram([join(root, PROGRAMS, "page.ts")], {
    target: ts.ScriptTarget.ES2022,
    module: ts.ModuleKind.ESNext,
    moduleResolution: ts.ModuleResolutionKind.Bundler,
    // The last is for the NATS client.
    lib: ["lib.es2022.d.ts", "lib.dom.d.ts", "lib.esnext.disposable.d.ts"],
    types: [],
    strict: true,
    skipDefaultLibCheck: true,
  });
  const files = program.getSourceFiles().map(({ fileName }) => fileName);
  expect(files.filter((name) => name.endsWith("types/runtime/nats.d.ts"))).toHaveLength(1);
  expect(files.filter((name) => /@types\/|transport-node/.test(name))).toEqual([]);
  expect(ts.formatDiagnostics(ts.getPreEmitDiagnostics(program), ts.createCompilerHost({}))).toBe("");
});
