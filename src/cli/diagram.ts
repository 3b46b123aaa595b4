import { resolve } from "node:path";
import { diagram, type DiagramOptions } from "../compiler/diagram.js";
import { writeAll } from "../project/write.js";
import { checkOne } from "./one-file.js";
import { print, stderr } from "./output.js";
import { report } from "./report.js";

export interface DiagramFlags extends DiagramOptions {
  readonly out?: string;
}

export async function diagramCommand(file: string, { out, format, role, protocol }: DiagramFlags): Promise<number> {
  const { result, compilation } = await checkOne(file);
  report(stderr, result);
  const isMalformed = result.findings.some((finding) => finding.code === "syntax" && finding.file === result.files[0]);
  if (!compilation || isMalformed || (role !== undefined && !result.ok)) return 1;
  const text = await diagram(compilation, {
    format,
    role: role?.normalize("NFC"),
    protocol: protocol?.normalize("NFC"),
  });
  if (out === undefined) print(text);
  else writeAll([{ path: resolve(out), text }]);
  return result.ok ? 0 : 1;
}
