// Reads a formula straight into the evaluator's terms. Everything that it can name has been declared by then.
import type { Span } from "../../diagnostics/source.js";
import { always, alwaysUntil, and, commonlyKnown, eventually, implies, knows } from "../formula.js";
import { not, or, possibly, truth } from "../formula.js";
import { find } from "./names.js";
import type { Agent, Claim, Condition, IsplFormula } from "./system.js";
import { Malformed, type Cursor, type Token } from "./tokens.js";

export interface Vocabulary {
  readonly agents: ReadonlyMap<string, Agent>;
  readonly groups: ReadonlyMap<string, readonly Agent[]>;
  readonly propositions: ReadonlyMap<string, Condition>;
}

const temporal = new Map<string, (of: IsplFormula) => IsplFormula>([
  ["!", not],
  ["AG", always],
  ["AF", eventually],
  ["AX", (of) => not({ kind: "next", of: not(of) })],
  ["EG", (of) => ({ kind: "forever", of })],
  ["EF", possibly],
  ["EX", (of) => ({ kind: "next", of })],
]);

/** Up to and with its semicolon. */
export function parseClaim(cursor: Cursor, vocabulary: Vocabulary): Claim {
  const first = cursor.peek();
  const { length, logic } = survey(cursor);
  const grammar = new FormulaGrammar(cursor, vocabulary);
  const formula = logic ? undefined : grammar.formula();
  if (logic) for (let count = 0; count < length; count++) cursor.next();
  const span = cursor.from(first);
  if (!cursor.accept(";")) cursor.fail(logic ? "`;`" : "`and`, `or`, `->` or `;`");
  return { span, formula, logic, premises: grammar.premises };
}

/** How many tokens the formula has, and its logic if that is not supported. */
function survey(cursor: Cursor): { length: number; logic: Claim["logic"] } {
  let logic: Claim["logic"] = cursor.at("LTL") ? "LTL" : cursor.at("CTL") && cursor.at("*", 1) ? "CTL*" : undefined;
  let length = 0;
  for (; ![";", "", "end"].includes(cursor.peek(length).text); length++)
    if (cursor.at("<", length) && cursor.at(">", length + 2)) logic ??= "ATL";
  return { length, logic };
}

class FormulaGrammar {
  readonly premises: { formula: IsplFormula; span: Span }[] = [];

  constructor(
    private readonly cursor: Cursor,
    private readonly vocabulary: Vocabulary,
  ) {}

  formula(): IsplFormula {
    const { cursor } = this;
    const first = cursor.peek();
    const left = this.row("or", () => this.row("and", () => this.unary()));
    const span = cursor.from(first);
    if (!cursor.at("->") && !cursor.at("<->")) return left;
    const both = cursor.next().text === "<->";
    const right = cursor.nested(() => this.formula());
    if (!both) this.premises.push({ formula: left, span });
    return this.written(first, both ? and([implies(left, right), implies(right, left)]) : implies(left, right));
  }

  private row(operator: "and" | "or", operand: () => IsplFormula): IsplFormula {
    const first = this.cursor.peek();
    const head = operand();
    const parts = [head];
    while (this.cursor.accept(operator)) parts.push(operand());
    return parts.length === 1 ? head : this.written(first, operator === "and" ? and(parts) : or(parts));
  }

  private unary(): IsplFormula {
    const { cursor } = this;
    const first = cursor.peek();
    const operator = temporal.get(first.text);
    if (operator) return (cursor.next(), this.written(first, operator(cursor.nested(() => this.unary()))));
    if (cursor.accept("(")) return this.closing();
    const word = cursor.word("a formula");
    return this.written(first, cursor.at("(") ? this.modal(word) : this.atom(word));
  }

  private closing(): IsplFormula {
    const inner = this.cursor.nested(() => this.formula());
    if (!this.cursor.accept(")")) this.cursor.fail("`and`, `or`, `->` or `)`");
    return inner;
  }

  private modal(word: Token): IsplFormula {
    const { cursor } = this;
    if (!["A", "E", "K", "KH", "O", "GK", "DK", "GCK"].includes(word.text)) return this.atom(word);
    cursor.expect("(");
    if (word.text === "A" || word.text === "E") {
      const hold = cursor.nested(() => this.formula());
      cursor.expect("U");
      return word.text === "A" ? alwaysUntil(hold, this.closing()) : { kind: "until", hold, of: this.closing() };
    }
    if (word.text === "K") return knows([this.argument("agents")], this.closing());
    if (word.text === "DK") return knows(this.argument("groups"), this.closing());
    if (word.text === "O" || word.text === "KH") {
      // What ought to be is what one who sees nothing knows, given that the agent is green.
      const viewer = word.text === "O" ? [] : [this.argument("agents")];
      const { span } = cursor.peek();
      const agent = this.argument("agents");
      const green = { ...not({ kind: "atom", atom: agent.red }), text: `${agent.name}.GreenStates` } as IsplFormula;
      this.premises.push({ formula: green, span });
      return knows(viewer, implies(green, this.closing()));
    }
    const viewers = this.argument("groups").map((agent) => [agent]);
    const of = this.closing();
    return word.text === "GK" ? and(viewers.map((viewer) => knows(viewer, of))) : commonlyKnown(viewers, of);
  }

  private argument(kind: "agents"): Agent;
  private argument(kind: "groups"): readonly Agent[];
  private argument(kind: "agents" | "groups"): Agent | readonly Agent[] {
    const noun = kind === "agents" ? "agent" : "group";
    const word = this.cursor.word(`the name of the ${noun}`);
    const found = find<Agent | readonly Agent[]>(this.vocabulary[kind], word, noun);
    this.cursor.expect(",");
    return found;
  }

  private atom(word: Token): IsplFormula {
    const { cursor, vocabulary } = this;
    if (cursor.accept(".")) {
      const red: IsplFormula = { kind: "atom", atom: find(vocabulary.agents, word, "agent").red };
      if (cursor.accept("RedStates")) return red;
      if (cursor.accept("GreenStates")) return not(red);
      cursor.fail("`GreenStates` or `RedStates`", "To test a variable, name a proposition in `Evaluation`.");
    }
    if (word.text === "not" && !vocabulary.propositions.has("not"))
      throw new Malformed("syntax", word.span, "ISPL has no word `not`.", "Write `!`.");
    if (word.text === "true" || word.text === "false") return word.text === "true" ? truth : not(truth);
    return { kind: "atom", atom: find(vocabulary.propositions, word, "proposition") };
  }

  private written(first: Token, formula: IsplFormula): IsplFormula {
    const { source, start, end } = this.cursor.from(first);
    return { ...formula, text: source.text.slice(start, end) };
  }
}
