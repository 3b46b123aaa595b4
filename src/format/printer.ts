// The one style: an item on each line, two spaces for a level, and lists and long transitions broken to fit.
import type { ItemKind } from "./items.js";
import type { Doc } from "./layout.js";
import { NO_NOTES, type Note, type Piece } from "./pieces.js";

const END: Piece = { text: "", breaks: 0, keyword: false, item: undefined, leading: [], trailing: [] };
const space: Doc = { kind: "space", flat: " " };
const newline = (blank = false): Doc => ({ kind: "newline", blank });
const group = (parts: Doc[]): Doc => ({ kind: "group", parts });
const indent = (parts: Doc[]): Doc => ({ kind: "indent", parts });
const row = (parts: Doc[]): Doc => ({ kind: "row", parts });

const tightBefore = new Set([",", ":", "?", ")", "[", "]", ".", ".."]);
const tightAfter = new Set(["(", "[", ".", ".."]);
/** A type begins after each of these. */
const beforeType = new Set([":", "=", "|"]);

/** Where the type of a field or a declaration begins. */
interface TypeStart {
  /** Its index in the first clause. */
  readonly part: number;
  readonly piece: number;
  /** Whether it is only strings, with no `|` before the first. */
  readonly strings: boolean;
  /** Whether a comment stands before it. */
  readonly commented: boolean;
}

export class Printer {
  private index = 0;
  /** The comments after the last token, which go with whatever is printed next. */
  private trailing: readonly Note[] = [];

  constructor(private readonly pieces: readonly Piece[]) {}

  file(): Doc {
    return row(this.items());
  }

  private peek(ahead = 0): Piece {
    return this.pieces[this.index + ahead] ?? END;
  }

  /** Up to the end of the block or of the file, with the comments before that. */
  private items(): Doc[] {
    const parts: Doc[] = [];
    let apart = false;
    for (let first = true; ; first = false) {
      const piece = this.peek();
      apart ||= piece.item === "protocol";
      parts.push(this.remarks());
      [...piece.leading, piece].forEach((note, at) => {
        if (note === piece && !piece.item) return;
        const blank = at === 0 ? !first && (apart || note.breaks > 1) : note.breaks > 1;
        parts.push(at === 0 || note.breaks > 0 ? newline(blank) : " ", note === piece ? "" : note.text);
      });
      if (!piece.item) return parts;
      parts.push(this.item(piece.item));
      apart = piece.item === "protocol";
    }
  }

  private item(kind: ItemKind): Doc {
    const head = this.phrase(kind, true);
    if (!this.opensBlock(kind)) return head;
    const open = this.token(" ");
    const isEmpty = this.trailing.length === 0 && this.peek().leading.length === 0 && !this.peek().item;
    const body = isEmpty ? [] : [indent(this.items()), newline()];
    const close = this.token("", true);
    const target = this.peek().text === "->" ? row([this.token(" "), this.token(" ")]) : "";
    return row([head, open, ...body, close, target]);
  }

  private opensBlock(kind: ItemKind): boolean {
    const next = this.peek(1);
    return this.peek().text === "{" && (next.item !== undefined || (next.text === "}" && kind !== "data"));
  }

  /** Tokens up to a comma of a list, a closing bracket, a block or the next item. */
  private phrase(kind: ItemKind, isItem = false): Doc {
    const clauses: Doc[][] = [[]];
    let before: Piece | undefined;
    let tight = false;
    let type = this.typeStart(0);
    for (let piece = this.peek(); piece.text !== ""; before = piece, piece = this.peek()) {
      const { text } = piece;
      if (before && (piece.item || text === ")" || text === "}" || (text === "," && !isItem) || this.opensBlock(kind)))
        break;
      const call = text === "(" && kind !== "property" && !(kind === "data" && beforeType.has(before?.text ?? ""));
      const gap = !before || tight || call || tightBefore.has(text) ? "" : " ";
      tight = tightAfter.has(text) || (text === "-" && kind === "data");
      let begins = !before;
      if (gap && before && this.beginsClause(kind, before, piece)) {
        clauses.at(-1)?.push(this.remarks());
        clauses.push(kind === "data" && !type.strings ? [this.comments()] : []);
        begins = true;
      }
      const lead = begins ? "" : gap;
      const bare = isItem && !before;
      clauses.at(-1)?.push(text === "(" || text === "{" ? this.list(kind, lead, bare) : this.token(lead, bare));
      if (text === "(" || text === "{") tight = false;
      if (text === ":" || text === "=") type = this.typeStart(clauses[0]?.length ?? 0);
    }
    const [first = [], ...rest] = clauses;
    if (rest.length === 0) return group(first);
    if (kind === "data") return this.union(first, rest, type);
    return group([...first, indent(rest.flatMap((clause) => [space, ...clause]))]);
  }

  private typeStart(part: number): TypeStart {
    const isString = (ahead: number): boolean => this.peek(ahead).text.startsWith('"');
    let last = 0;
    while (isString(last) && this.peek(last + 1).text === "|") last += 2;
    const commented = this.trailing.length + this.peek().leading.length > 0;
    return { part, piece: this.index, strings: isString(last), commented };
  }

  /** Each of `rest` begins with its `|`. */
  private union(opening: Doc[], rest: Doc[][], { part, piece, strings, commented }: TypeStart): Doc {
    const [head, first] = [opening.slice(0, part), opening.slice(part)];
    const lines = (separator: Doc): Doc[] => rest.flatMap((clause) => [separator, ...clause]);
    const nested = (parts: Doc[]): Doc => (head.length > 0 ? indent(parts) : row(parts));
    // A leading `|` asks for a line for each member.
    if (this.pieces[piece]?.text === "|") return group([...head, nested([...first, ...lines(newline())])]);
    // What is only nullable breaks as it would without the `| null`.
    if (rest.length === 1 && this.peek(-1).text === "null" && this.peek(-2).text === "|")
      return row([group([...head, ...first]), ...lines(" ")]);
    if (strings || commented) return group([...head, ...first, indent(lines(space))]);
    const bar: Doc = { kind: "if-broken", text: head.length > 0 ? "|" : "| " };
    return group([...head, nested([{ kind: "space", flat: "" }, bar, ...first, ...lines(space)])]);
  }

  /** Keywords can be the names of messages, which are followed by `to`. */
  private beginsClause(kind: ItemKind, before: Piece, { text, keyword }: Piece): boolean {
    if (kind === "data") return text === "|";
    if (before.text === ":") return true;
    const joins = kind === "property" ? ["implies", "and", "or"] : ["then", "and"];
    return keyword && joins.includes(text) && this.peek(1).text !== "{" && this.peek(1).text !== "to";
  }

  private list(kind: ItemKind, lead: string, bare: boolean): Doc {
    const padding = this.peek().text === "{" && kind === "data" ? " " : "";
    const open = this.token(lead, bare);
    const entries: Doc[] = [];
    // A formula, a range and a type in parentheses are no lists, and can have no trailing comma.
    const isType = kind === "data" && padding === "" && ![":", "?"].includes(this.peek(1).text);
    const isOperand =
      ["count", "int"].includes(this.peek(-2).text) ||
      (this.peek(-3).text === "when" && this.peek(-2).text === "failed");
    const isList = kind !== "property" && !isType && !isOperand;
    while (![")", "}", ""].includes(this.peek().text)) {
      entries.push(this.remarks(), entries.length === 0 ? { kind: "space", flat: padding } : space, this.comments());
      entries.push(this.phrase(kind, false));
      if (this.peek().text === ",") entries.push(this.comma());
    }
    const { length } = entries;
    const comma: Doc = isList && length > 0 ? { kind: "if-broken", text: "," } : "";
    const inside = indent([...entries, comma, this.remarks(), this.comments()]);
    return row([open, group([inside, { kind: "space", flat: length > 0 ? padding : "" }, this.token("", true)])]);
  }

  /** It goes before any comment, as a trailing comma does. */
  private comma(): Doc {
    const { leading, trailing } = this.peek();
    this.index++;
    if (leading.length === 0) this.trailing = [...this.trailing, ...trailing];
    else this.peek().leading = [...leading, ...trailing, ...this.peek().leading];
    return ",";
  }

  /** With `bare`, the caller has printed the comments before it. */
  private token(lead: string, bare = false): Doc {
    const piece = this.peek();
    const interrupted = !bare && this.trailing.length + piece.leading.length > 0;
    const doc = interrupted ? indent([this.remarks(), this.comments(), lead, piece.text]) : lead + piece.text;
    this.index++;
    this.trailing = piece.trailing;
    return doc;
  }

  private remarks(): Doc {
    const notes = this.trailing;
    if (notes.length === 0) return "";
    this.trailing = NO_NOTES;
    return row(notes.map(({ text }) => (text.startsWith("//") ? { kind: "remark", text } : ` ${text}`)));
  }

  /** Those before the next token, each on a line of its own. They are given once. */
  private comments(): Doc {
    const notes = this.peek().leading;
    if (notes.length === 0) return "";
    this.peek().leading = NO_NOTES;
    return row(notes.flatMap(({ text }) => [newline(), text, newline()]));
  }
}
