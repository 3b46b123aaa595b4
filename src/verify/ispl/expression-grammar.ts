// Conditions and arithmetic as written, before names and types are known.
import type { Span } from "../../diagnostics/source.js";
import type { Cursor, Token } from "./tokens.js";

export type Expression = { readonly span: Span } & (
  | { readonly kind: "number"; readonly value: number }
  | { readonly kind: "name"; readonly agent: Token | undefined; readonly name: Token }
  | { readonly kind: "not" | "minus"; readonly of: Expression }
  /** Operators of one precedence, from left to right. A flat list keeps long rows off the stack. */
  | { readonly kind: "row"; readonly first: Expression; readonly rest: readonly Operation[] }
);

export interface Operation {
  readonly operator: string;
  readonly operand: Expression;
}

export const comparisons = ["=", "<>", "!=", "<", "<=", ">", ">="];
const precedences = [["or"], ["and"], comparisons, ["|", "^"], ["&"], ["+", "-"], ["*", "/"]];
const precedence = new Map(precedences.flatMap((operators, rank) => operators.map((operator) => [operator, rank])));
const COMPARISON = precedences.indexOf(comparisons);

export function parseExpression(cursor: Cursor, least = 0): Expression {
  const start = cursor.peek();
  let first = parseOperand(cursor);
  for (let rank; (rank = precedence.get(cursor.peek().text) ?? -1) >= least;) {
    const rest: Operation[] = [];
    while (precedence.get(cursor.peek().text) === rank)
      rest.push({ operator: cursor.next().text, operand: parseExpression(cursor, rank + 1) });
    first = { kind: "row", first, rest, span: cursor.from(start) };
  }
  return first;
}

function parseOperand(cursor: Cursor): Expression {
  const start = cursor.peek();
  if (start.kind === "number") return { kind: "number", value: cursor.integer(), span: start.span };
  if (cursor.accept("(")) {
    const inner = cursor.nested(() => parseExpression(cursor));
    cursor.expect(")");
    return inner;
  }
  if (["!", "~", "-"].includes(start.text)) {
    cursor.next();
    // `!x = y` negates the whole comparison.
    const of = cursor.nested(() => (start.text === "!" ? parseExpression(cursor, COMPARISON) : parseOperand(cursor)));
    return { kind: start.text === "-" ? "minus" : "not", of, span: cursor.from(start) };
  }
  if (["and", "or", "if", "end"].includes(start.text)) cursor.fail("a variable or a value");
  const first = cursor.word("a variable or a value");
  const second = cursor.accept(".") ? cursor.word("a variable or `Action`") : undefined;
  return { kind: "name", agent: second && first, name: second ?? first, span: cursor.from(start) };
}
