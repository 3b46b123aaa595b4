import { renderFindings } from "../diagnostics/render.js";
import { counted, printable } from "../diagnostics/terminal.js";
import type { CheckResult } from "../project/check-files.js";
import { hasColor, print, write, type Stream } from "./output.js";

export function countWarnings({ findings }: Pick<CheckResult, "findings">): number {
  return findings.filter((finding) => finding.level === "warning").length;
}

/** The findings and how many there are; nothing if there are none. */
export function report(stream: Stream, result: Omit<CheckResult, "properties">): void {
  const { findings, sources, files } = result;
  if (findings.length === 0) return;
  const warnings = countWarnings(result);
  const errors = findings.length - warnings;
  const counts = [errors && counted(errors, "error"), warnings && counted(warnings, "warning")].filter(Boolean);
  const summary = `Checked ${counted(files.length, "file")}: ${counts.join(" and ")}.`;
  write(stream, `${renderFindings(findings, { sources, color: hasColor(stream) })}\n${summary}\n`);
}

/** A bounded check proves less than the others, so it says how far it went. */
export function reportBounds({ properties }: CheckResult): void {
  for (const { name, note } of properties) if (note) print(`${printable(`${name}: ${note}.`)}\n`);
}
