// All that a release promises to keep. A line may be added to surface.txt, with vitest -u; none may change or go.
import { readFileSync } from "node:fs";
import { Node, Project, type Symbol } from "ts-morph";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { levels } from "../../src/diagnostics/diagnostic.js";
import { run } from "../cli/support.js";

function linesOf(entry: string, exported: Symbol): string[] {
  const symbol = exported.getAliasedSymbol() ?? exported;
  const [declaration] = symbol.getDeclarations();
  const isOwn = (member: Symbol) => member.getDeclarations().some((one) => !one.getSourceFile().isInNodeModules());
  const members =
    Node.isInterfaceDeclaration(declaration) ||
    Node.isClassDeclaration(declaration) ||
    Node.isTypeAliasDeclaration(declaration)
      ? symbol.getDeclaredType().getProperties().filter(isOwn)
      : [];
  const name = `${entry} ${exported.getName()}`;
  const kind = symbol.getValueDeclaration() ? "" : " (type)";
  return [
    name + kind,
    ...members.map((member) => `${name}.${member.getName().replace(/@\d+$/, "")}${member.isOptional() ? "?" : ""}`),
  ];
}

test("exports, their members, commands, flags, codes and generated names", async () => {
  const project = new Project({ compilerOptions: { strict: true, module: 199, lib: ["lib.es2024.d.ts"], types: [] } });
  const entries = Object.entries(manifest.exports).flatMap(([path, entry]) =>
    typeof entry === "string" ? [] : [[path, entry.types] as const],
  );
  const files = entries.map(
    ([path, types]) => [`psc-lang${path.slice(1)}`, project.addSourceFileAtPath(types)] as const,
  );
  const exports = files.flatMap(([entry, file]) => file.getExportSymbols().flatMap((symbol) => linesOf(entry, symbol)));
  const flagsBelow = (...words: string[]): string[] => {
    const [own = "", commands = ""] = run(".", ...words, "--help").stdout.split("\nCommands:\n");
    const flags = words.length === 0 ? [] : ["", ...(own.match(/(?<=^  )--[a-z-]+/gm) ?? [])];
    return [
      ...flags.map((flag) => `psc ${words.join(" ")} ${flag}`.trim()),
      ...(commands.match(/(?<=^  )(?!help)[a-z]+/gm) ?? []).flatMap((command) => flagsBelow(...words, command)),
    ];
  };
  const flags = flagsBelow();
  const generated = readFileSync("generated/contract-net.ts", "utf8").match(/(?<=^export \w+ )\w+/gm)!;
  const lines = [
    ...exports,
    ...flags,
    ...Object.entries(levels).map((pair) => `code ${pair.join(" ")}`),
    ...generated.map((name) => `generated ${name}`),
  ];
  await expect(`${lines.sort().join("\n")}\n`).toMatchFileSnapshot("surface.txt");
});
