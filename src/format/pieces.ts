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
  readonly leading: Note[];
  /** Comments after it on its line. */
  readonly trailing: Note[];
}

/** Without semicolons and trailing commas. The last is the end of the file, whose text is empty. */
export function piecesOf({ file, tokens, comments }: Parsed): Piece[] {
  const { text } = file.source;
  const items = itemsOf(file, tokens);
  const pieces: Piece[] = [];
  let leading: Note[] = [];
  let [end, nextComment, skipped] = [0, 0, 0];
  const take = (start: number, stop: number): Note => {
    const breaks = Math.max(skipped, text.slice(end, start).match(/\r\n?|\n/g)?.length ?? 0);
    [end, skipped] = [stop, 0];
    return { text: text.slice(start, stop), breaks };
  };
  tokens.forEach((token, index) => {
    for (let comment; (comment = comments[nextComment]) && comment.start < token.startOffset; nextComment++) {
      const written = take(comment.start, comment.end);
      const note = {
        ...written,
        text: written.text
          .split(/\r\n?|\n/)
          .map((line) => line.trimEnd())
          .join("\n"),
      };
      // A `///` documents what follows, wherever it stands.
      const trails = note.breaks === 0 && leading.length === 0 && comment.kind !== "doc";
      ((trails && pieces.at(-1)?.trailing) || leading).push(note);
    }
    const note = take(token.startOffset, token.end);
    const next = tokens[index + 1];
    if (is(token, ";") || (is(token, ",") && next && (is(next, ")") || is(next, "}"))))
      return void (skipped = note.breaks);
    pieces.push({ ...note, keyword: isKeyword(token), item: items.get(token.startOffset), leading, trailing: [] });
    leading = [];
  });
  return pieces;
}
