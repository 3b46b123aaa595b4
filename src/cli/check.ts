import { counted } from "../diagnostics/terminal.js";
import { checkFiles } from "../project/check-files.js";
import { complain, print, printJson, stdout } from "./output.js";
import { countWarnings, noteSkipped, report } from "./report.js";

export interface CheckFlags {
  readonly format: "pretty" | "json";
  readonly maxWarnings?: number;
}

export async function checkCommand(paths: string[], { format, maxWarnings = Infinity }: CheckFlags): Promise<number> {
  const result = await checkFiles(paths);
  if (format === "json") printJson({ findings: result.findings });
  else if (result.findings.length > 0) report(stdout, result);
  else print(`Checked ${counted(result.files.length, "file")}: no errors or warnings.\n`);
  noteSkipped(result);
  const tooMany = countWarnings(result) > maxWarnings;
  if (tooMany) complain(`error: more warnings than --max-warnings ${maxWarnings} allows.\n`);
  return result.ok && !tooMany ? 0 : 1;
}
