// The tokens that the formatter keeps, each with the comments around it.
import type { Parsed } from "../syntax/parse.js";
import { is, isKeyword } from "../syntax/tokens.js";
import { itemsOf, type ItemKind } from "./items.js";

export interface Note {
  readonly text: string;
  /** How many line breaks there are before it. */
  readonly breaks: number;
}

export interface Piece extends Note {
  readonly keyword: boolean;
  /** Set if it begins an item. */
  readonly item: ItemKind | undefined;
  /** Comments between the end of the line before and this token. */
  leading: readonly Note[];
  /** Comments after it on its line. */
  trailing: readonly Note[];
}

export const NO_NOTES: readonly Note[] = [];

/** Without semicolons and trailing commas. The last is the end of the file, whose text is empty. */
export function piecesOf({ file, tokens, comments }: Parsed): Piece[] {
  const { text } = file.source;
  const items = itemsOf(file, tokens);
  const pieces: Piece[] = [];
  let leading: Note[] = [];
  let [end, nextComment, skipped] = [0, 0, 0];
  const breaksBefore = (start: number, stop: number): number => {
    let breaks = 0;
    for (let at = end; at < start; at++)
      if (text[at] === "\n" || (text[at] === "\r" && text[at + 1] !== "\n")) breaks++;
    breaks = Math.max(breaks, skipped);
    end = stop;
    skipped = 0;
    return breaks;
  };
  tokens.forEach((token, index) => {
    for (let comment; (comment = comments[nextComment]) && comment.start < token.startOffset; nextComment++) {
      const lines = text.slice(comment.start, comment.end).split(/\r\n?|\n/);
      const note = {
        text: lines.map((line) => line.trimEnd()).join("\n"),
        breaks: breaksBefore(comment.start, comment.end),
      };
      const last = pieces.at(-1);
      // A `///` documents what follows, wherever it stands.
      if (last && note.breaks === 0 && leading.length === 0 && comment.kind !== "doc")
        last.trailing = [...last.trailing, note];
      else leading.push(note);
    }
    const breaks = breaksBefore(token.startOffset, token.end);
    const next = tokens[index + 1];
    if (is(token, ";") || (is(token, ",") && next && (is(next, ")") || is(next, "}")))) return void (skipped = breaks);
    pieces.push({
      text: text.slice(token.startOffset, token.end),
      breaks,
      keyword: isKeyword(token),
      item: items.get(token.startOffset),
      leading: leading.length > 0 ? leading : NO_NOTES,
      trailing: NO_NOTES,
    });
    if (leading.length > 0) leading = [];
  });
  return pieces;
}
