import { join } from "node:path";
import { printable } from "../diagnostics/terminal.js";
import { initProject } from "../project/init.js";
import { print } from "./output.js";

export async function initCommand(folder: string): Promise<number> {
  for (const file of await initProject(folder)) print(`Wrote ${printable(join(folder, file))}\n`);
  print(`Next${folder === "." ? "" : `, in ${printable(folder)}`}: npm install && npx tsx src/main.mts\n`);
  return 0;
}
