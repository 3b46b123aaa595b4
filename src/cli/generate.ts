import { counted, printable } from "../diagnostics/terminal.js";
import { generateFiles } from "../project/generate-files.js";
import { print, stdout } from "./output.js";
import { report } from "./report.js";

export interface GenerateFlags {
  readonly out?: string;
  readonly check?: boolean;
}

export async function generateCommand(paths: string[], flags: GenerateFlags): Promise<number> {
  const result = await generateFiles(paths, flags);
  report(stdout, result);
  if (!result.ok) {
    print("Nothing was generated.\n");
    return 1;
  }
  const changed = result.outputs.filter((output) => output.changed);
  for (const { file } of changed) print(`${flags.check ? "Out of date:" : "Wrote"} ${printable(file)}\n`);
  const current = result.outputs.length - changed.length;
  if (current > 0) print(`${counted(current, "file")} ${current === 1 ? "is" : "are"} up to date.\n`);
  if (result.outputs.length === 0) print("Nothing to generate: there is no protocol in these files.\n");
  if (!flags.check || changed.length === 0) return 0;
  print("Run this command without --check to update the output.\n");
  return 1;
}
