import type { Place } from "./finding.js";
import { lineText } from "./lines.js";
import type { Source } from "./source.js";
import { printable, width } from "./terminal.js";

const longestLine = 140;
const context = 40;

/** The first line of a place, cut down to the part around it, and the terminal columns to underline. */
export function excerpt(source: Source, place: Place): { text: string; offset: number; length: number } {
  const line = lineText(source, place.line);
  const start = place.column - 1;
  const end = place.endLine === place.line ? place.endColumn - 1 : line.trimEnd().length;
  const from = line.length <= longestLine ? 0 : Math.max(0, start - context);
  const to = from + longestLine;
  const show = (a: number, b: number) => printable(line.slice(a, Math.min(b, to)).toWellFormed());
  const opening = from > 0 ? "…" : "";
  return {
    text: opening + show(from, to) + (to < line.length ? "…" : ""),
    offset: width(opening + show(from, start)),
    length: Math.max(1, width(show(start, end))),
  };
}
