// Changes to the source.
import type { Span } from "./source.js";

/** An empty span inserts. */
export interface Edit {
  readonly span: Span;
  readonly text: string;
}

/** One edit that repairs a fault. */
export interface Fix extends Edit {
  readonly title: string;
}

/** What a rule proposes. It is shown only once it has been tried. */
export interface Repair {
  readonly title: string;
  /** In place of the finding's own. */
  readonly help: string;
  /** In one file, and apart from one another. */
  readonly edits: readonly [Edit, ...Edit[]];
  /** Errors that the finding may be hiding. If only those keep the repair from working, the help begins with this. */
  readonly uncovers?: { readonly code: string; readonly help: string };
}

export function insertAfter(span: Span, text: string): Edit {
  return { span: { ...span, start: span.end }, text };
}

/** The edits as one, with the text between them. */
export function fixOf({ title, edits }: Repair): Fix {
  const { source } = edits[0].span;
  const start = Math.min(...edits.map(({ span }) => span.start));
  let [end, text] = [start, ""];
  for (const edit of edits.toSorted((a, b) => a.span.start - b.span.start)) {
    text += source.text.slice(end, edit.span.start) + edit.text;
    end = edit.span.end;
  }
  return { title, span: { source, start, end }, text };
}

/** Where what began at `offset` begins after the edits. */
export function shifted(offset: number, { edits }: Repair): number {
  return edits.reduce(
    (at, { span, text }) => (span.end <= offset ? at + text.length - (span.end - span.start) : at),
    offset,
  );
}
