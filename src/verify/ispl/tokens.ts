// ISPL's tokens, and a cursor over them. No word is reserved: each is a keyword only where the grammar expects it.
import type { Code, Diagnostic } from "../../diagnostics/diagnostic.js";
import type { Source, Span } from "../../diagnostics/source.js";
import { clip } from "../../syntax/errors.js";
import { limits } from "../../syntax/limits.js";

export interface Token {
  readonly kind: "word" | "number" | "symbol" | "end";
  readonly text: string;
  readonly span: Span;
}

/** The first fault of a model, which ends its reading. */
export class Malformed extends Error {
  readonly diagnostic: Diagnostic;

  constructor(code: Code, span: Span, message: string, help?: string) {
    super(message);
    this.diagnostic = { code, span, message, ...(help !== undefined && { help }) };
  }
}

/** Generators bracket every operation, so this is higher than for a .psc file. */
const MAX_NESTING = 500;

function tokenise(source: Source): Token[] {
  const { text } = source;
  const pattern =
    /[\s\u0085\u200b\u2060]+|--[^\r\n]*|([\p{ID_Start}_][\p{ID_Continue}$@#]*)|(\d+)|(<->|->|<>|!=|<=|>=|\.\.|\/(?![/*])|[-+*=<>!~&|^(){},;:.])/uy;
  const tokens: Token[] = [];
  for (let start = 0; start < text.length; start = pattern.lastIndex) {
    const match = pattern.exec(text);
    if (!match) throw stray(source, start);
    const kind = match[1] ? "word" : match[2] ? "number" : match[3] ? "symbol" : undefined;
    const span = { source, start, end: pattern.lastIndex };
    if (kind && tokens.push({ kind, text: match[0].normalize("NFC"), span }) > limits.tokens)
      throw new Malformed("limit", span, `This file has more than the limit of ${limits.tokens} words and symbols.`);
  }
  return tokens;
}

function stray(source: Source, start: number): Malformed {
  const code = source.text.codePointAt(start) ?? 0;
  const char = String.fromCodePoint(code);
  const span = { source, start, end: start + char.length };
  if (char === "/") return new Malformed("syntax", span, "ISPL has no such comment.", "Begin a comment with `--`.");
  const name = `U+${code.toString(16).toUpperCase().padStart(4, "0")}`;
  const meant = { "→": "->", "≠": "<>", "–": "-", "—": "--", "−": "-", "¬": "!", "…": "..", "≤": "<=", "≥": ">=" }[
    char
  ];
  return new Malformed(
    "syntax",
    span,
    `The character \`${char}\` (${name}) is not ISPL.`,
    meant && `Write \`${meant}\`.`,
  );
}

export class Cursor {
  private readonly tokens: Token[];
  private readonly end: Token;
  private index = 0;
  private depth = 0;

  constructor(readonly source: Source) {
    this.tokens = tokenise(source);
    const end = this.tokens.at(-1)?.span.end ?? 0;
    this.end = { kind: "end", text: "", span: { source, start: end, end } };
  }

  peek(ahead = 0): Token {
    return this.tokens[this.index + ahead] ?? this.end;
  }

  at(text: string, ahead = 0): boolean {
    return this.peek(ahead).text === text;
  }

  next(): Token {
    return this.tokens[this.index++] ?? this.end;
  }

  accept(text: string): boolean {
    return this.at(text) && (this.index++, true);
  }

  expect(...texts: string[]): void {
    for (const text of texts) if (!this.accept(text)) this.fail(`\`${text}\``);
  }

  word(expected: string): Token {
    return this.peek().kind === "word" ? this.next() : this.fail(expected);
  }

  integer(): number {
    const sign = this.accept("-") ? -1 : 1;
    const token = this.peek().kind === "number" ? this.next() : this.fail("a number");
    if (Number(token.text) > 2 ** 32) throw new Malformed("limit", token.span, "A number may be at most 2^32 in size.");
    return sign * Number(token.text) + 0;
  }

  /** `{ a, b }` */
  words(expected: string): Token[] {
    const words: Token[] = [];
    this.expect("{");
    while (!this.accept("}")) {
      words.push(this.word(expected));
      if (!this.at("}") && !this.accept(",")) this.fail("`,` or `}`");
    }
    return words;
  }

  /** From a token to the last one taken. */
  from(first: Token): Span {
    return { ...first.span, end: this.peek(-1).span.end };
  }

  nested<T>(parse: () => T): T {
    if (++this.depth > MAX_NESTING)
      throw new Malformed("limit", this.peek().span, `This is nested more than the limit of ${MAX_NESTING} deep.`);
    const result = parse();
    this.depth--;
    return result;
  }

  fail(expected: string, help?: string): never {
    const { kind, text, span } = this.peek();
    const found = kind === "end" ? "the end of the file" : `\`${clip(text)}\``;
    throw new Malformed("syntax", span, `Expected ${expected}, but found ${found}.`, help);
  }
}
