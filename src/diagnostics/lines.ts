import type { Source } from "./source.js";

const lineStarts = new WeakMap<Source, number[]>();

function startsOf(source: Source): number[] {
  let starts = lineStarts.get(source);
  if (!starts) {
    // Editors do not count a byte order mark as a column.
    starts = [source.text.startsWith("\ufeff") ? 1 : 0];
    const lineBreak = /\r\n?|\n/g;
    while (lineBreak.test(source.text)) starts.push(lineBreak.lastIndex);
    lineStarts.set(source, starts);
  }
  return starts;
}

/** Both count from 1; columns are in UTF-16 units, as editors and SARIF have them. */
export function positionAt(source: Source, offset: number): { line: number; column: number } {
  const starts = startsOf(source);
  let [low, high] = [0, starts.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if ((starts[middle] ?? 0) <= offset) low = middle;
    else high = middle - 1;
  }
  return { line: low + 1, column: Math.max(0, offset - (starts[low] ?? 0)) + 1 };
}

/** Without its line break. */
export function lineText(source: Source, line: number): string {
  const starts = startsOf(source);
  const start = starts[line - 1] ?? source.text.length;
  let end = starts[line] ?? source.text.length;
  while (end > start && "\r\n".includes(source.text.charAt(end - 1))) end--;
  return source.text.slice(start, end);
}

/** A column past the end of its line stands for that end. */
export function offsetAt(source: Source, line: number, column: number): number {
  return (startsOf(source)[line - 1] ?? source.text.length) + Math.min(column - 1, lineText(source, line).length);
}
