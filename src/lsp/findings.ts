// Findings and their repairs, as an editor shows them.
import type { CodeAction, Diagnostic as EditorDiagnostic, Range } from "vscode-languageserver";
import { levelOf, type Diagnostic } from "../diagnostics/diagnostic.js";
import { toFinding } from "../diagnostics/finding.js";
import { detailLines } from "../diagnostics/render.js";
import type { Fix } from "../diagnostics/repair.js";
import type { Source, Span } from "../diagnostics/source.js";
import { parseOnce } from "../joint/imports.js";
import { locationOf, rangeOf, uriOf } from "./positions.js";

const [ERROR, WARNING, UNNECESSARY] = [1, 2, 1] as const;

/** One in an imported file shows at an import: of that file, if it is imported directly. */
export function toEditor(
  diagnostic: Diagnostic,
  source: Source,
  importOf: (file: Source) => Span | undefined,
): EditorDiagnostic {
  const { code, span, related = [] } = diagnostic;
  const isOwn = span.source === source;
  const place = isOwn
    ? span
    : (importOf(span.source) ?? parseOnce(source).file.imports[0]?.span ?? { source, start: 0, end: 0 });
  const others = isOwn ? related : [{ span, message: "here" }, ...related];
  const heading = isOwn ? diagnostic.message : `In ${span.source.path}: ${diagnostic.message}`;
  return {
    range: rangeOf(place),
    severity: levelOf(diagnostic) === "error" ? ERROR : WARNING,
    code,
    source: "psc",
    message: [heading, ...detailLines(toFinding(diagnostic))].join("\n"),
    relatedInformation: others.map((other) => ({ location: locationOf(other.span), message: other.message })),
    ...(code === "unused" && isOwn && { tags: [UNNECESSARY] }),
  };
}

/** Whole lines count, since an editor may send no more than the cursor's place. */
export function sharesLine(one: Range, other: Range): boolean {
  return one.start.line <= other.end.line && other.start.line <= one.end.line;
}

export function quickFix({ title, span, text }: Fix, diagnostic: EditorDiagnostic): CodeAction {
  const edit = { changes: { [uriOf(span.source)]: [{ range: rangeOf(span), newText: text }] } };
  return { title, kind: "quickfix", isPreferred: true, diagnostics: [diagnostic], edit };
}
