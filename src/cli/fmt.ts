import { counted, printable } from "../diagnostics/terminal.js";
import { formatFiles } from "../project/format-files.js";
import { print, stdout } from "./output.js";
import { report } from "./report.js";

export async function fmtCommand(paths: string[], { check = false }: { readonly check?: boolean }): Promise<number> {
  const result = await formatFiles(paths, { check });
  const { ok, changed, files } = result;
  report(stdout, result);
  for (const file of changed) print(`${check ? "Not formatted:" : "Formatted"} ${printable(file)}\n`);
  if (!ok) print("Files with errors were left as they are.\n");
  else if (changed.length === 0) print(`${counted(files.length, "file")} already formatted.\n`);
  return ok && !(check && changed.length > 0) ? 0 : 1;
}
