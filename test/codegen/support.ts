import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import ts from "typescript";
import { afterAll } from "vitest";
import { compile, generate } from "../../src/index.js";

/** `files` holds what the text imports, by specifier. */
export async function generated(text: string, files: Record<string, string> = {}) {
  const compilation = compile({ path: "main.psc", text }, { load: (path) => ({ path, text: files[path] ?? "" }) });
  if (!compilation.ok) throw new Error(compilation.diagnostics.map(({ message }) => message).join("\n"));
  return (await generate(compilation)) ?? "";
}

/** Gives a function that writes a module into a folder that lasts as long as the test file. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "psc-codegen-"));
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  afterAll(() => rmSync(folder, { recursive: true }));
  return (name: string, text: string) => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
}

/** One program for all the files, as strict as a user's can be. Gives a function from a file to its errors. */
export function typeChecker(paths: string[]) {
  const { config } = ts.readConfigFile("tsconfig.json", (path) => ts.sys.readFile(path));
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, resolve("."));
  const program = ts.createProgram(paths, { ...options, exactOptionalPropertyTypes: true, isolatedModules: true });
  return (path: string) => {
    const file = program.getSourceFile(path);
    if (!file) throw new Error(`${path} is not in the program`);
    return [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)].map(({ messageText }) =>
      ts.flattenDiagnosticMessageText(messageText, "\n"),
    );
  };
}
