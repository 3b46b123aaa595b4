import { levelOf, type Code, type Diagnostic, type Level, type Run } from "./diagnostic.js";
import { positionAt } from "./lines.js";
import type { Span } from "./source.js";

/** Lines and columns count from 1, columns in UTF-16 units. `endColumn` is just past the last character. */
export interface Place {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  readonly endLine: number;
  readonly endColumn: number;
}

/** An error or a warning, as plain JSON. */
export interface Finding extends Place {
  readonly code: Code;
  readonly level: Level;
  readonly message: string;
  /** The suggested repair. */
  readonly help?: string;
  /** Other places that take part in the fault. */
  readonly related?: readonly (Place & { readonly message: string })[];
  /** Shortest runs that show the fault. */
  readonly runs?: readonly FindingRun[];
  /** Putting `text` in this place repairs the fault. */
  readonly fix?: Place & { readonly title: string; readonly text: string };
}

export interface FindingRun {
  readonly title: string;
  /** `depth` is how many calls are open. */
  readonly steps: readonly (Place & { readonly text: string; readonly depth: number; readonly note?: string })[];
}

export function toFinding(diagnostic: Diagnostic): Finding {
  const { code, message, span, help, related, runs, fix } = diagnostic;
  return {
    code,
    level: levelOf(diagnostic),
    message,
    ...toPlace(span),
    ...(help !== undefined && { help }),
    ...(related?.length && { related: related.map((other) => ({ message: other.message, ...toPlace(other.span) })) }),
    ...(runs?.length && { runs: runs.map(toFindingRun) }),
    ...(fix && { fix: { title: fix.title, text: fix.text, ...toPlace(fix.span) } }),
  };
}

export function toFindingRun({ title, steps }: Run): FindingRun {
  return {
    title,
    steps: steps.map(({ text, depth, note, span }) => ({
      text,
      depth,
      ...(note !== undefined && { note }),
      ...toPlace(span),
    })),
  };
}

export function toPlace({ source, start, end }: Span): Place {
  const last = positionAt(source, end);
  return { file: source.path, ...positionAt(source, start), endLine: last.line, endColumn: last.column };
}
