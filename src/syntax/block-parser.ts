import { EOF } from "chevrotain";
import { BaseParser } from "./base-parser.js";
import type { Errors } from "./errors.js";
import { Invalid, Name, is, isStreamMessage, isUnreserved, isWord, type Spelling, type Token } from "./tokens.js";
import { describe } from "./wording.js";

/** What a list of items may hold: the keywords that begin one, and whether a name does. */
export interface Contents {
  readonly keywords: readonly Spelling[];
  readonly names: boolean;
}

const protocolOnly: readonly Spelling[] = ["initial", "state", "final", "property"];
const declarations: readonly Spelling[] = [...protocolOnly, "import", "protocol", "subprotocol", "type", "message"];

/**
 * Lists of items, and recovery from errors. An item with an error is left out of the tree, and the parse goes on at
 * the next. Layout means nothing to the grammar, but once a file is known to be wrong it is the best clue to where.
 */
export abstract class BlockParser extends BaseParser {
  /** How many more `{` than `}` the file has, less those that have been accounted for. */
  private unclosed = 0;
  private openBlocks = 0;

  protected override load(tokens: Token[], log: Errors): void {
    super.load(tokens, log);
    this.openBlocks = 0;
    this.unclosed = 0;
    for (const token of tokens) this.unclosed += braceChange(token);
  }

  /** Items up to the end of the file. */
  protected items(contents: Contents, item: () => void): void {
    if (this.RECORDING_PHASE) return this.MANY8(item);
    while (this.peek().tokenType !== EOF) this.item(contents, item);
  }

  /** Items in braces. */
  protected block(contents: Contents, expected: string, item: () => void): void {
    if (this.RECORDING_PHASE) {
      this.take("{");
      this.MANY8(item);
      this.take("}");
      return;
    }
    const open = this.open(expected);
    const first = this.peek();
    const indented = !first.startsLine || first.indent > open.indent;
    this.openBlocks++;
    while (!this.close(open, contents, indented)) this.item(contents, item);
    this.openBlocks--;
  }

  /** Parses what stands before a block. After an error there the block is still read, if it can be found. */
  protected header(parse: () => void): void {
    if (this.RECORDING_PHASE) return parse();
    try {
      parse();
    } catch (thrown) {
      let ahead = 1;
      const endsLine = () => this.at("{", ahead) && this.peek(ahead + 1).startsLine;
      while (!endsLine() && !this.peek(ahead).startsLine && ahead < 100) ahead++;
      if (!endsLine()) throw thrown;
      this.explain(thrown);
      for (; ahead > 1; ahead--) this.currIdx++;
    }
  }

  private open(expected: string): Token {
    const last = this.peek(0);
    try {
      return this.take("{", expected);
    } catch (thrown) {
      if (this.unclosed >= 0) throw thrown;
      this.explain(thrown);
      this.unclosed++;
      return last;
    }
  }

  private close(open: Token, contents: Contents, indented: boolean): boolean {
    const next = this.peek();
    if (next.tokenType === EOF || (this.unclosed > 0 && this.isOutside(open, contents, indented))) {
      this.reportUnclosed(open);
      return true;
    }
    if (!is(next, "}")) return false;
    this.take("}");
    const goesOn = this.at("}") || this.atEndless("state") || protocolOnly.some((keyword) => this.at(keyword));
    if (this.unclosed >= 0 || this.openBlocks > 1 || !goesOn) return true;
    this.unclosed++;
    this.log.report(next.startOffset, next.end, {
      message: "This `}` ends the protocol, but more of the protocol follows.",
      help: "Remove it, or add the `{` that it was meant to close.",
    });
    return this.close(open, contents, indented);
  }

  /** Whether the next token looks as if it came after the block. */
  private isOutside(open: Token, contents: Contents, indented: boolean): boolean {
    const next = this.peek();
    const deeper = next.indent > open.indent || (is(next, "}") && next.indent === open.indent);
    if (is(next, "->") || (next.startsLine && indented && !deeper)) return true;
    return !this.begins(contents) && this.atDeclaration() && !(next.startsLine && deeper);
  }

  /** Whether an optional block begins here, if only with its `{` left out. */
  protected atBlock(): boolean {
    return this.at("{") || (this.unclosed < 0 && this.peek().startsLine && this.peek().indent > this.peek(0).indent);
  }

  private reportUnclosed(open: Token): void {
    const [next, last] = [this.peek(), this.peek(0)];
    this.unclosed--;
    if (next.tokenType === EOF && (this.currIdx < this.quietUntil || last.tokenType === Invalid)) return;
    if (next.tokenType === EOF) this.quietUntil = this.tokens.length;
    const span = { source: this.log.source, start: last.end, end: last.end };
    this.log.report(open.startOffset, open.end, {
      message: "This `{` is never closed.",
      related: [{ span, message: "the `}` seems to belong here" }],
      help: `Add a \`}\` before ${describe(next)}.`,
    });
  }

  private item(contents: Contents, item: () => void): void {
    const start = this.currIdx;
    try {
      item();
    } catch (thrown) {
      this.explain(thrown);
      this.skipItem(start, contents);
    }
    if (this.at(";")) this.take(";");
  }

  private skipItem(start: number, contents: Contents): void {
    const failedAt = this.currIdx;
    this.currIdx = start;
    const first = this.peek();
    let braces = 0;
    for (; this.peek().tokenType !== EOF; this.currIdx++) {
      const next = this.peek();
      if (this.currIdx >= failedAt && this.currIdx > start) {
        const outdented = next.startsLine && next.indent <= first.indent;
        if (braces === 0 && this.resumes(contents, outdented, first)) return;
        const ownBrace = is(next, "}") && next.indent === first.indent;
        if (braces > 0 && this.unclosed > 0 && outdented && !ownBrace) {
          this.unclosed -= braces;
          return;
        }
      }
      if (braces === 0 && is(next, "}")) this.unclosed++;
      else braces += braceChange(next);
    }
    this.quietUntil = this.tokens.length;
  }

  private resumes(contents: Contents, outdented: boolean, first: Token): boolean {
    const next = this.peek();
    if (is(next, "}")) return this.openBlocks > 0 && !(this.unclosed < 0 && next.indent >= first.indent);
    if (!this.begins(contents)) return this.openBlocks > 0 && this.unclosed > 0 && outdented && this.atDeclaration();
    if (this.at(";", 0) || this.atDeclaration()) return true;
    return contents.names && (outdented || (next.startsLine && this.at("->", -1)));
  }

  private begins({ keywords, names }: Contents): boolean {
    if (keywords.includes("message") && isStreamMessage(this.peek(), this.peek(2))) return true;
    if (keywords.includes("state") && this.atEndless("state")) return true;
    return this.peek().tokenType === Name ? names : keywords.some((keyword) => this.at(keyword));
  }

  /** `endless state to …` is a transition, whose sender is called `endless`. */
  protected atEndless(keyword: Spelling): boolean {
    return isUnreserved(this.peek(), "endless") && this.at(keyword, 2) && !this.at("to", 3);
  }

  /** A keyword may also be the name of a message or a field, but no name follows it then. */
  private atDeclaration(): boolean {
    if (isStreamMessage(this.peek(), this.peek(2))) return !this.at("to", 3);
    if (this.atEndless("state")) return true;
    if (!declarations.some((keyword) => this.at(keyword))) return false;
    return this.peek(2).tokenType === Name || (this.peek().startsLine && (isWord(this.peek(2)) || this.at("{", 2)));
  }
}

function braceChange(token: Token): number {
  return is(token, "{") ? 1 : is(token, "}") ? -1 : 0;
}
