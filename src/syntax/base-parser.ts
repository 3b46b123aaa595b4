import { EOF, EmbeddedActionsParser, isRecognitionException } from "chevrotain";
import type { IRecognitionException, ParserMethod, TokenType } from "chevrotain";
import type { Span } from "../diagnostics/source.js";
import { Errors, type Wording } from "./errors.js";
import { LazyLookahead } from "./lookahead.js";
import { limits } from "./limits.js";
import { noticesElsewhere } from "./misuse.js";
import {
  Invalid,
  Name,
  Word,
  is,
  isKeyword,
  isUnreserved,
  typeOf,
  vocabulary,
  type Spelling,
  type Token,
} from "./tokens.js";
import type * as tree from "./tree.js";
import { keywordAsName, unexpected } from "./wording.js";

const endOfFile: Token = {
  image: "",
  startOffset: 0,
  end: 0,
  tokenType: EOF,
  tokenTypeIdx: EOF.tokenTypeIdx ?? 0,
  indent: 0,
  startsLine: true,
  doc: undefined,
};

/** Thrown to leave an item whose error has been reported. */
class Refused extends Error {}

const unused = (): string => "";

/**
 * What every rule of the grammar uses: tokens, names, spans and the bound on nesting.
 *
 * Chevrotain first runs each rule once with no input, to record it. Subrules then return an empty object and `peek`
 * gives the end of the file, so rules must not look inside a result or cause an effect except through `ACTION`.
 */
export abstract class BaseParser extends EmbeddedActionsParser {
  protected log = new Errors({ path: "", text: "" });
  protected tokens: readonly Token[] = [];
  /** Chevrotain's own cursor: the index of the last token consumed. Recovery moves it. */
  declare protected currIdx: number;
  /** Errors up to this token are echoes of one that has been reported. */
  protected quietUntil = -1;
  private readonly misusedKeywords = new Set<string>();
  private readonly heights = new Map<object, number>();
  private depth = 0;
  private occurrences = 0;

  constructor(validate: boolean) {
    super(vocabulary, {
      maxLookahead: 1,
      lookaheadStrategy: new LazyLookahead(),
      skipValidations: !validate,
      // An exception's message is only what was expected; `explain` words the rest.
      errorMessageProvider: {
        buildMismatchTokenMessage: ({ expected }) => expected.LABEL ?? expected.name,
        buildNoViableAltMessage: ({ customUserDescription }) => customUserDescription ?? "",
        buildEarlyExitMessage: unused,
        buildNotAllInputParsedMessage: unused,
      },
    });
  }

  protected load(tokens: Token[], log: Errors): void {
    this.input = tokens;
    this.tokens = tokens;
    this.log = log;
    this.quietUntil = -1;
    this.depth = 0;
    this.misusedKeywords.clear();
    this.heights.clear();
  }

  /** The next token is 1 ahead, the last one consumed 0. */
  protected peek(ahead = 1): Token {
    return this.tokens[this.currIdx + ahead] ?? endOfFile;
  }

  protected at(spelling: Spelling, ahead = 1): boolean {
    return is(this.peek(ahead), spelling);
  }

  /** Chevrotain wants each use of a token or a subrule in a rule numbered, but reads the number only when recording. */
  private occurrence(): number {
    return this.RECORDING_PHASE ? this.occurrences++ % 256 : 0;
  }

  protected take(type: Spelling | TokenType, expected?: string): Token {
    const token = this.peek();
    const tokenType = typeof type === "string" ? typeOf(type) : type;
    this.consume(this.occurrence(), tokenType, expected === undefined ? undefined : { ERR_MSG: expected });
    return token;
  }

  protected sub<Arguments extends unknown[], Result>(
    rule: ParserMethod<Arguments, Result>,
    ...ARGS: Arguments
  ): Result {
    return this.subrule(this.occurrence(), rule, { ARGS });
  }

  /** Rules get no arguments while they are recorded, so there may be no list. */
  protected keep<Item>(item: Item, list: Item[] | undefined): void {
    list?.push(item);
  }

  /** From a token to the last one consumed. */
  protected from(first: Token): Span {
    return { source: this.log.source, start: first.startOffset, end: this.peek(0).end };
  }

  protected word(expected: string, type = Word): tree.Word {
    const token = this.take(type, expected);
    return { text: token.image, span: this.from(token) };
  }

  protected name(expected: string): tree.Word {
    const token = this.peek();
    if (!isKeyword(token)) return this.word(expected, Name);
    // In `-> final Done` the name is missing; in `-> final }` a keyword stands for it.
    const next = this.peek(2);
    const beginsSomething = next.tokenType === Name && !next.startsLine;
    const alone = token.startsLine && !is(next, ",") && !is(next, ")");
    if (beginsSomething || alone) return this.word(expected, Name);
    this.reportKeyword(token, expected);
    this.quietUntil = this.currIdx + 2;
    return this.word(expected);
  }

  protected reportKeyword(token: Token, expected: string): void {
    if (this.misusedKeywords.has(token.image)) return;
    this.misusedKeywords.add(token.image);
    this.log.report(token.startOffset, token.end, keywordAsName(token, expected));
  }

  /** One or more, with commas between them and perhaps one before the closing bracket. */
  protected commaSeparated<Item>(item: () => Item): Item[] {
    const items = [item()];
    this.MANY9(() => {
      this.take(",");
      if (!this.at(")") && !this.at("}")) items.push(item());
    });
    return items;
  }

  /** Parses something that can contain itself. */
  protected nested<Result>(parse: () => Result): Result {
    if (this.depth >= limits.nesting) this.tooDeep(this.peek());
    this.depth++;
    try {
      return parse();
    } finally {
      this.depth--;
    }
  }

  /** Bounds the height of the tree, which a chain such as `A - b - c` adds to with no recursion here. */
  protected above<Node extends object>(children: readonly object[], node: Node): Node {
    if (this.RECORDING_PHASE) return node;
    const height = 1 + children.reduce((most, child) => Math.max(most, this.heights.get(child) ?? 0), 0);
    if (height > limits.nesting) this.tooDeep(this.peek(0));
    this.heights.set(node, height);
    return node;
  }

  private tooDeep(token: Token): never {
    return this.log.stop(token.startOffset, token.end, {
      message: `This is nested or chained more deeply than the limit of ${limits.nesting} levels.`,
      help: "Split it up: name a part as a type, a subprotocol or a property of its own.",
    });
  }

  /** Reports an error at a token, and gives up the item. */
  protected refuse(token: Token, wording: Wording): never {
    if (this.currIdx >= this.quietUntil) this.log.report(token.startOffset, token.end, wording);
    this.quietUntil = this.currIdx + 1;
    throw new Refused();
  }

  /** Reports the next token, and goes on as if it were not there. */
  protected passOver(wording: Wording): void {
    const token = this.peek();
    this.log.report(token.startOffset, token.end, wording);
    this.currIdx++;
  }

  /** Reports a failure to match the next token. Anything else that was thrown goes on. */
  protected explain(thrown: unknown): void {
    if (thrown instanceof Refused) return;
    if (!isMismatch(thrown)) throw thrown;
    const [found, last] = [this.peek(), this.peek(0)];
    const reported = this.currIdx < this.quietUntil || found.tokenType === Invalid || last.tokenType === Invalid;
    this.quietUntil = this.currIdx + 1;
    if (reported) return;
    const rules = thrown.context.ruleStack;
    const atItem = rules.at(-1)?.endsWith("Item") === true;
    if (atItem && isKeyword(found) && this.at("to", 3)) return this.reportKeyword(found, "the name of a sender");
    const asksForNotices = this.at("with") && isUnreserved(this.peek(2), "notices");
    const wording = asksForNotices ? noticesElsewhere : unexpected(thrown.message, found, rules);
    // What is missing at the end of a line is shown there, not at whatever the next line begins with.
    if (found.startsLine && !atItem) this.log.report(last.end, last.end, wording);
    else this.log.report(found.startOffset, found.end, wording);
  }
}

function isMismatch(thrown: unknown): thrown is IRecognitionException {
  return thrown instanceof Error && isRecognitionException(thrown);
}
