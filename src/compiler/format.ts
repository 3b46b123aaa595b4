import { toFinding, type Finding } from "../diagnostics/finding.js";
import type { Source } from "../diagnostics/source.js";
import { formatSource } from "../format/format.js";

/** The text in the one style. If there are findings, which are syntax errors, it is the text as given. */
export function format(source: Source): { readonly text: string; readonly findings: readonly Finding[] } {
  const { text, diagnostics } = formatSource(source);
  return { text, findings: diagnostics.map(toFinding) };
}
