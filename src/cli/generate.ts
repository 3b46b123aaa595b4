import { counted, printable } from "../diagnostics/terminal.js";
import { generateFiles, type GenerateResult } from "../project/generate-files.js";
import { print, stdout, withProgress } from "./output.js";
import { onceOrWatching } from "./repeat.js";
import { report } from "./report.js";

export interface GenerateFlags {
  readonly out?: string;
  readonly check?: boolean;
  readonly watch?: boolean;
}

export function generateCommand(paths: string[], { out, check = false, watch }: GenerateFlags): Promise<number> {
  return onceOrWatching(paths, watch, async (onRead) =>
    show(await withProgress((onProgress) => generateFiles(paths, { out, check, onProgress, onRead })), check),
  );
}

function show(result: GenerateResult, check: boolean): number {
  const { ok, findings, outputs, removed } = result;
  report(stdout, result);
  if (findings.some(({ level }) => level === "error")) {
    print("Nothing was generated.\n");
    return 1;
  }
  const changed = outputs.filter((output) => output.changed);
  for (const { file } of changed) print(`${check ? "Out of date:" : "Wrote"} ${printable(file)}\n`);
  for (const file of removed) print(`${check ? "Stale:" : "Removed"} ${printable(file)}\n`);
  const current = outputs.length - changed.length;
  if (current > 0) print(`${counted(current, "file")} ${current === 1 ? "is" : "are"} up to date.\n`);
  if (outputs.length === 0) print("Nothing to generate: there is no protocol in these files.\n");
  if (ok) return 0;
  print("Run this command without --check to update the output.\n");
  return 1;
}
