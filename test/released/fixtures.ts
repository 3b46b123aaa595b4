// What the test and the recorder both do with a release's folder.
import {
  chmodSync,
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import ts from "typescript";

export const filesIn = (folder: string) => readdirSync(folder).map((name) => join(folder, name));

/** The programs with one output each. */
export const programsIn = (folder: string) =>
  readdirSync(join(folder, "programs"))
    .filter((name) => !name.startsWith("scenario"))
    .map((name) => name.replace(/\.ts$/, ""));

/** A copy that can be written to, in which the built package at `installed` is `psc-lang`. */
export function copyOf(folder: string, installed: string) {
  const copy = realpathSync(mkdtempSync(join(tmpdir(), "psc-released-")));
  cpSync(folder, copy, { recursive: true });
  writeFileSync(join(copy, "package.json"), '{ "type": "module" }');
  mkdirSync(join(copy, "node_modules"));
  symlinkSync(installed, join(copy, "node_modules/psc-lang"), "junction");
  // Git does not keep the mode that `psc keygen` gave them.
  for (const path of filesIn(join(copy, "keys"))) chmodSync(path, 0o600);
  return copy;
}

/** By protocol, as generated code states them. */
export function fingerprintsIn(folder: string) {
  const code = filesIn(join(folder, "generated")).map((path) => readFileSync(path, "utf8"));
  const found = code.join().matchAll(/name: "(\w+)",\s+fingerprint: "(\w+)"/g);
  return Object.fromEntries([...found].map(([, name, fingerprint]) => [name, fingerprint]));
}

/** As `tsc --strict` gives them for the files. */
export function typeErrors(paths: string[]) {
  const options = { strict: true, module: ts.ModuleKind.NodeNext, lib: ["lib.es2024.d.ts"], types: ["node"] };
  const host = { ...ts.createCompilerHost(options), jsDocParsingMode: ts.JSDocParsingMode.ParseNone };
  const program = ts.createProgram(paths, options, host);
  const errors = paths.flatMap((path) => {
    const file = program.getSourceFile(path);
    return [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)];
  });
  return ts.formatDiagnostics(errors, host);
}
