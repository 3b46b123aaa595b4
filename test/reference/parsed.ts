import { parse } from "../../src/syntax/parse.js";
import type { File } from "../../src/syntax/tree.js";

/** The tree of a text that has to be free of syntax errors. */
export function parsed(text: string): File {
  const { file, diagnostics } = parse({ path: "spec.psc", text });
  if (diagnostics.length > 0) throw new Error(`${diagnostics[0]!.message}\n${text}`);
  return file;
}
