import { extname, resolve } from "node:path";
import { diagram, type DiagramOptions } from "../compiler/diagram.js";
import { UsageError } from "../compiler/usage-error.js";
import { writeAll } from "../project/write.js";
import { checkOne } from "./one-file.js";
import { print, stderr } from "./output.js";
import { report } from "./report.js";

export interface DiagramFlags extends DiagramOptions {
  readonly out?: string;
}

const formats = new Map<string, DiagramOptions["format"]>([
  [".html", "html"],
  [".dot", "dot"],
  [".gv", "dot"],
  [".mmd", "mermaid"],
]);

export async function diagramCommand(file: string, { out, format, role, protocol }: DiagramFlags): Promise<number> {
  if (out !== undefined && /\.(psc|ispl)$/i.test(out))
    throw new UsageError(`--out ${out} would put a picture in place of a specification.`);
  const { result, compilation } = await checkOne(file);
  report(stderr, result);
  const isMalformed = result.findings.some((finding) => finding.code === "syntax" && finding.file === result.files[0]);
  if (!compilation || isMalformed || (role !== undefined && !result.ok)) return 1;
  const text = await diagram(compilation, {
    format: format ?? formats.get(extname(out ?? "").toLowerCase()),
    role: role?.normalize("NFC"),
    protocol: protocol?.normalize("NFC"),
  });
  if (out === undefined) print(text);
  else writeAll([{ path: resolve(out), text }]);
  return result.ok ? 0 : 1;
}
