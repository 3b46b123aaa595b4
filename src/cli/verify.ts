import type { FormulaResult } from "../compiler/verify.js";
import { renderFindings, runLines } from "../diagnostics/render.js";
import { counted, palette, printable, type Palette } from "../diagnostics/terminal.js";
import { verifyFile } from "../project/verify-file.js";
import type { Bounds } from "../verify/protocol/verify-properties.js";
import { hasColor, print, printJson, stdout, withProgress } from "./output.js";

export interface VerifyFlags extends Bounds {
  readonly format: "pretty" | "json";
  readonly timeout?: number;
  readonly maxMemory?: number;
}

export async function verifyCommand(file: string, flags: VerifyFlags): Promise<number> {
  const { format, timeout, maxMemory, ...bounds } = flags;
  const { ok, sources, ...result } = await withProgress((onProgress) =>
    verifyFile(file, { bounds, timeout, maxMemory, onProgress }),
  );
  if (format === "json") printJson(result);
  else {
    const color = hasColor(stdout);
    const blocks = result.formulas.map((formula) => formulaText(formula, palette(color)));
    if (result.findings.length > 0) blocks.unshift(`${renderFindings(result.findings, { sources, color })}\n`);
    print(blocks.join("") + summary(result.formulas, result.reachableStates));
  }
  return ok ? 0 : 1;
}

function formulaText({ text, result, name, note, runs = [] }: FormulaResult, paint: Palette): string {
  const mark = result === "true" ? paint.good : result === "false" ? paint.error : paint.warning;
  const formula = printable(`${name ? `${name}: ` : ""}${text.replace(/\s+/g, " ")}`);
  const heading = `${mark(result.padEnd(5))}  ${formula}${note ? paint.faint(printable(`  (${note})`)) : ""}\n`;
  return heading + runs.map((run) => `${runLines(run, paint).join("\n")}\n`).join("");
}

function summary(formulas: readonly FormulaResult[], states: string | null): string {
  if (states === null) return "Nothing was verified.\n";
  const counts = ["true", "false", "unsupported", "unknown"].flatMap((result) => {
    const { length } = formulas.filter((formula) => formula.result === result);
    return length > 0 ? [`${length} ${result}`] : [];
  });
  const size = `${BigInt(states).toLocaleString("en")} reachable state${states === "1" ? "" : "s"}`;
  return `${counted(formulas.length, "formula")} on ${size}${counts.length > 0 ? `: ${counts.join(", ")}` : ""}.\n`;
}
