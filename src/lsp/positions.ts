// Between the compiler's places and the protocol's.
import { pathToFileURL } from "node:url";
import type { Location, Position, Range } from "vscode-languageserver";
import { offsetAt, positionAt } from "../diagnostics/lines.js";
import type { Source, Span } from "../diagnostics/source.js";

export function rangeOf({ source, start, end }: Span): Range {
  const position = (offset: number): Position => {
    const { line, column } = positionAt(source, offset);
    return { line: line - 1, character: column - 1 };
  };
  return { start: position(start), end: position(end) };
}

export function offsetOf(source: Source, { line, character }: Position): number {
  return offsetAt(source, line + 1, character + 1);
}

/** A document that is no file has its URI for a path. */
export function uriOf({ path }: Source): string {
  return /^[a-z][\w+.-]+:/i.test(path) ? path : pathToFileURL(path).href;
}

export function locationOf(span: Span): Location {
  return { uri: uriOf(span.source), range: rangeOf(span) };
}
