import type { Compilation } from "../compiler/compile.js";
import { checkAll, type CheckResult } from "../project/check-files.js";
import { Workspace } from "../project/workspace.js";

/** There is no compilation if the file could not be decoded. */
export async function checkOne(path: string): Promise<{ result: CheckResult; compilation: Compilation | undefined }> {
  let compilation: Compilation | undefined;
  const result = checkAll([path], await Workspace.at({}), (compiled) => (compilation = compiled));
  return { result, compilation };
}
