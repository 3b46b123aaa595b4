import { counted } from "../diagnostics/terminal.js";
import { checkFiles } from "../project/check-files.js";
import type { Bounds } from "../verify/protocol/verify-properties.js";
import { complain, print, printJson, stdout, withProgress } from "./output.js";
import { countWarnings, report, reportBounds } from "./report.js";

export interface CheckFlags extends Bounds {
  readonly format: "pretty" | "json";
  readonly maxWarnings?: number;
}

export async function checkCommand(
  paths: string[],
  { format, maxWarnings = Infinity, ...bounds }: CheckFlags,
): Promise<number> {
  const result = await withProgress((onProgress) => checkFiles(paths, { bounds, onProgress }));
  if (format === "pretty") reportBounds(result);
  if (format === "json")
    printJson({ findings: result.findings, ...(result.properties.length > 0 && { properties: result.properties }) });
  else if (result.findings.length > 0) report(stdout, result);
  else print(`Checked ${counted(result.files.length, "file")}: no errors or warnings.\n`);
  const tooMany = countWarnings(result) > maxWarnings;
  if (tooMany) complain(`error: more warnings than --max-warnings ${maxWarnings} allows.\n`);
  return result.ok && !tooMany ? 0 : 1;
}
