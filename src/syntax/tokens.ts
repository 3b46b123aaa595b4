import { createToken, type IToken, type TokenType } from "chevrotain";

export interface Token extends IToken {
  /** A word in normal form C, the contents of a text, or else the token as written. */
  readonly image: string;
  /** Exclusive. */
  readonly end: number;
  /** How far the token's line is indented. */
  readonly indent: number;
  readonly startsLine: boolean;
  readonly doc: string | undefined;
}

export interface Comment {
  readonly kind: "line" | "block" | "doc";
  readonly start: number;
  readonly end: number;
}

export const vocabulary: TokenType[] = [];

function define(name: string, label: string, categories: TokenType[] = []): TokenType {
  const type = createToken({ name, label, categories });
  vocabulary.push(type);
  return type;
}

export const Word = define("Word", "a word");
export const Name = define("Name", "a name", [Word]);
export const Integer = define("Integer", "a number");
/** Only between the bounds of a `float`. */
export const Decimal = define("Decimal", "a number");
export const Duration = define("Duration", "a duration such as `30s`");
export const Text = define("Text", "text in double quotes");
/** What the lexer has already reported. */
export const Invalid = define("Invalid", "an invalid character");

// prettier-ignore
const keywords = [
  "import", "from", "type", "string", "bool", "float", "bytes", "json", "int", "message", "protocol", "subprotocol",
  "service", "initial", "state", "among", "final", "then", "after", "when", "otherwise", "and", "count", "any", "in",
  "to", "picks", "decides", "one", "some", "call", "each", "with", "within", "into", "property", "or", "implies", "not",
  "always", "eventually", "possibly", "knows", "once", "sent", "got", "_",
] as const;

// prettier-ignore
const symbols = [
  "{", "}", "(", ")", "[", "]", ",", ";", ":", "?", "|", "=", "*", "-", ".", "..", "->", "==", "!=", "<", "<=", ">", ">=",
] as const;

export type Spelling = (typeof keywords)[number] | (typeof symbols)[number];

export const keywordTypes: ReadonlyMap<string, TokenType> = new Map(
  keywords.map((text) => [text, define(`Keyword ${text}`, `\`${text}\``, [Word])]),
);
export const symbolTypes: ReadonlyMap<string, TokenType> = new Map(
  symbols.map((text) => [text, define(text, `\`${text}\``)]),
);
const spelt = new Map([...keywordTypes, ...symbolTypes]);

export function typeOf(spelling: Spelling): TokenType {
  return spelt.get(spelling) ?? Invalid;
}

export function is(token: IToken, spelling: Spelling): boolean {
  return token.tokenType === typeOf(spelling);
}

/** Whether the two are `stream message`. The first word is not reserved, so it is a name to the lexer. */
export function isStreamMessage(first: IToken, second: IToken): boolean {
  return isStream(first) && is(second, "message");
}

export function isStream(token: IToken): boolean {
  return isUnreserved(token, "stream");
}

type Unreserved = "stream" | "endless" | "notices" | "late" | "new" | "interrupt" | "failed";

/** These words mean something in one place each, and are names everywhere else. */
export function isUnreserved(token: IToken, word: Unreserved): boolean {
  return token.tokenType === Name && token.image === word;
}

export function isKeyword(token: IToken): boolean {
  return keywordTypes.get(token.image) === token.tokenType;
}

export function isWord(token: IToken): boolean {
  return token.tokenType === Name || isKeyword(token);
}

export const millisecondsPer: ReadonlyMap<string, number> = new Map([
  ["ms", 1],
  ["s", 1000],
  ["m", 60_000],
  ["h", 3_600_000],
  ["d", 86_400_000],
]);
