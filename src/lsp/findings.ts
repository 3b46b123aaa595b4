// Findings and their repairs, as an editor shows them.
import type { CodeAction, Diagnostic as EditorDiagnostic, Range } from "vscode-languageserver";
import { levelOf, type Diagnostic } from "../diagnostics/diagnostic.js";
import { toFinding } from "../diagnostics/finding.js";
import { detailLines } from "../diagnostics/render.js";
import type { Source, Span } from "../diagnostics/source.js";
import { parseOnce } from "../joint/imports.js";
import { locationOf, offsetOf, rangeOf, uriOf } from "./positions.js";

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

/** Whether a finding is on the lines of the range, since an editor may send no more than the cursor's place. */
export function onLines(source: Source, range: Range): (diagnostic: Diagnostic) => boolean {
  const [start, end] = [
    offsetOf(source, { ...range.start, character: 0 }),
    offsetOf(source, { ...range.end, character: Infinity }),
  ];
  return ({ span }) => span.source === source && span.end >= start && span.start <= end;
}

export function quickFixes(diagnostics: readonly Diagnostic[], source: Source): CodeAction[] {
  return diagnostics.flatMap((diagnostic) => {
    const { fix } = diagnostic;
    if (!fix) return [];
    const edit = { changes: { [uriOf(fix.span.source)]: [{ range: rangeOf(fix.span), newText: fix.text }] } };
    return [
      {
        title: fix.title,
        kind: "quickfix",
        isPreferred: true,
        diagnostics: [toEditor(diagnostic, source, () => undefined)],
        edit,
      },
    ];
  });
}
