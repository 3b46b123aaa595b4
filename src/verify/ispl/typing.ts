// Resolves the names of an expression and checks its types.
import type { Span } from "../../diagnostics/source.js";
import { printList } from "../../joint/print.js";
import { comparisons, type Expression } from "./expression-grammar.js";
import { find, unknown } from "./names.js";
import { ALWAYS, equals, NEVER, type Agent, type Comparison, type Condition } from "./system.js";
import type { Line, Term, Variable } from "./system.js";
import { Malformed, type Token } from "./tokens.js";

type Value =
  | { readonly type: "boolean"; readonly condition: Condition }
  | { readonly type: "integer"; readonly term: Term }
  | { readonly type: "enumeration"; readonly variable: Variable; readonly next: boolean }
  /** A word that is no variable, and so must be a value of whatever it is compared with. */
  | { readonly type: "word"; readonly word: Token };

const invalid = (span: Span, message: string, help?: string): Malformed =>
  new Malformed("invalid", span, message, help);

export class Typing {
  constructor(
    private readonly agents: ReadonlyMap<string, Agent>,
    /** Undefined outside an agent, where all variables can be read. */
    private readonly self?: Agent,
    private readonly readsActions = false,
  ) {}

  condition(expression: Expression): Condition {
    return this.asCondition(this.value(expression), expression.span);
  }

  /** `x = 1 and y = x` */
  assignments(expression: Expression): Line["assignments"] {
    const [operation, ...others] = expression.kind === "row" ? expression.rest : [];
    if (expression.kind === "row" && operation?.operator === "and")
      return [expression.first, ...expression.rest.map(({ operand }) => operand)].flatMap((one) =>
        this.assignments(one),
      );
    if (
      expression.kind !== "row" ||
      operation?.operator !== "=" ||
      others.length > 0 ||
      expression.first.kind !== "name"
    )
      throw invalid(expression.span, "Expected an assignment such as `x = 1`.");
    const { agent, name, span } = expression.first;
    if (!this.self || (agent && agent.text !== this.self.name))
      throw invalid(span, "An agent can assign only its own variables.");
    const target = find(this.self.variables, name, `variable of \`${this.self.name}\` called`);
    const value = this.value(operation.operand);
    const foreign = value.type === "enumeration" && value.variable.values.find((one) => !target.values.includes(one));
    if (foreign) throw invalid(expression.span, `\`${target.name}\` cannot take the value \`${foreign}\`.`);
    return [{ target, effect: this.compare(valueOf(target, true), "=", value, expression.span) }];
  }

  private value(expression: Expression): Value {
    switch (expression.kind) {
      case "number":
        return { type: "integer", term: { kind: "constant", value: expression.value } };
      case "name":
        return this.named(expression.agent, expression.name, expression.span);
      case "not":
        return { type: "boolean", condition: { kind: "not", of: this.condition(expression.of) } };
      case "minus": {
        const term = this.term(expression.of);
        const negated: Term = { kind: "sum", parts: [{ term, inverse: true }] };
        return { type: "integer", term: term.kind === "constant" ? { ...term, value: 0 - term.value } : negated };
      }
      case "row":
        return this.row(expression);
    }
  }

  private row({ first, rest, span }: Expression & { kind: "row" }): Value {
    const [{ operator, operand } = { operator: "", operand: first }, second] = rest;
    if (comparisons.includes(operator)) {
      if (second) throw invalid(span, "Comparisons cannot be chained.", "Join them with `and`.");
      const is = (operator === "!=" ? "<>" : operator) as Comparison;
      return { type: "boolean", condition: this.compare(this.value(first), is, this.value(operand), span) };
    }
    if ("+-*/".includes(operator)) {
      const parts = [{ operator: "+", operand: first }, ...rest].map((one) => ({
        term: this.term(one.operand),
        inverse: "-/".includes(one.operator),
      }));
      return { type: "integer", term: { kind: "+-".includes(operator) ? "sum" : "product", parts } };
    }
    let condition = this.condition(first);
    let parts: Condition[] = [];
    let open = "";
    for (const one of rest) {
      const kind = one.operator === "^" ? "xor" : one.operator === "and" || one.operator === "&" ? "and" : "or";
      if (kind !== open) condition = { kind, parts: (parts = [condition]) };
      open = kind;
      parts.push(this.condition(one.operand));
    }
    return { type: "boolean", condition };
  }

  private named(owner: Token | undefined, name: Token, span: Span): Value {
    const { self } = this;
    const agent = owner ? find(this.agents, owner, "agent") : self;
    if (agent && name.text === "Action") {
      if (!this.readsActions) throw invalid(span, "An action can be tested only in `Evolution`.");
      return valueOf(agent.action, false);
    }
    if (!owner && (name.text === "true" || name.text === "false"))
      return { type: "boolean", condition: name.text === "true" ? ALWAYS : NEVER };
    if (!agent || (!owner && !agent.variables.has(name.text))) return { type: "word", word: name };
    const variable = find(agent.variables, name, `variable of \`${agent.name}\` called`);
    if (self && !self.sees.has(variable)) {
      const help = agent.name === "Environment" ? "List it in `Lobsvars` or `Obsvars`." : "Test its `Action` instead.";
      throw invalid(span, `\`${self.name}\` cannot see \`${variable.name}\`.`, help);
    }
    return valueOf(variable, false);
  }

  private term(expression: Expression): Term {
    const value = this.value(expression);
    if (value.type === "integer") return value.term;
    throw value.type === "word" ? this.undeclared(value.word) : invalid(expression.span, "Expected a number here.");
  }

  private asCondition(value: Value, span: Span): Condition {
    if (value.type === "boolean") return value.condition;
    throw value.type === "word" ? this.undeclared(value.word) : invalid(span, "Expected a condition here.");
  }

  private undeclared(word: Token): Malformed {
    const owner = [...this.agents.values()].find(({ variables }) => variables.has(word.text));
    if (!owner) return unknown(word, "variable", this.self?.variables.keys() ?? []);
    const message = `There is no variable \`${word.text}\` here.`;
    return new Malformed("unknown-name", word.span, message, `Write \`${owner.name}.${word.text}\`.`);
  }

  private compare(left: Value, is: Comparison, right: Value, span: Span): Condition {
    if (left.type === "integer" && right.type === "integer") {
      if (is === "=" || is === "<>") checkRange(left.term, right.term, span);
      return { kind: "compare", left: left.term, is, right: right.term };
    }
    const same = this.same(left, right, span);
    if (is !== "=" && is !== "<>") throw invalid(span, `Only numbers can be compared with \`${is}\`.`);
    return is === "=" ? same : { kind: "not", of: same };
  }

  private same(left: Value, right: Value, span: Span): Condition {
    if (left.type === "boolean" && right.type === "boolean")
      return { kind: "not", of: { kind: "xor", parts: [left.condition, right.condition] } };
    if (left.type !== "enumeration" && right.type === "enumeration") return this.same(right, left, span);
    if (left.type !== "enumeration") {
      for (const side of [left, right]) if (side.type === "word") throw this.undeclared(side.word);
      throw invalid(span, "A number and a truth value cannot be compared.");
    }
    const { variable, next } = left;
    const other = this.spelling(right);
    // An action may share its name with a variable.
    const isAction = other !== undefined && variable.name.endsWith(".Action");
    if (right.type === "word" || (isAction && variable.values.includes(other))) {
      const index = variable.values.indexOf(other ?? "");
      if (index >= 0) return equals(variable, index, next);
      const help = variable.values.length > 0 ? `It can be ${printList(variable.values, "or")}.` : undefined;
      throw new Malformed("unknown-name", span, `\`${variable.name}\` has no value \`${other}\`.`, help);
    }
    if (other !== undefined && variable.values.includes(other))
      throw invalid(
        span,
        `\`${other}\` is both a variable and a value of \`${variable.name}\`.`,
        "Rename one of them.",
      );
    if (right.type !== "enumeration") throw invalid(span, `\`${variable.name}\` can be compared only with its values.`);
    const indices = new Map(right.variable.values.map((value, index) => [value, index]));
    const parts = variable.values.flatMap((value, index): Condition[] => {
      const match = indices.get(value);
      if (match === undefined) return [];
      return [{ kind: "and", parts: [equals(variable, index, next), equals(right.variable, match, right.next)] }];
    });
    if (parts.length === Math.min(variable.values.length, indices.size)) return { kind: "or", parts };
    throw invalid(span, `Neither \`${variable.name}\` nor \`${right.variable.name}\` has all the values of the other.`);
  }

  /** The bare word by which the value can be written here. */
  private spelling(value: Value): string | undefined {
    if (value.type === "word") return value.word.text;
    const { condition, term } = { condition: undefined, term: undefined, ...value };
    const read = condition?.kind === "compare" ? condition.left : term;
    const variable = value.type === "enumeration" ? value.variable : read?.kind === "variable" && read.variable;
    const prefix = `${this.self?.name}.`;
    return variable && variable.name.startsWith(prefix) ? variable.name.slice(prefix.length) : undefined;
  }
}

function valueOf(variable: Variable, next: boolean): Value {
  if (variable.type === "enumeration") return { type: "enumeration", variable, next };
  if (variable.type === "integer") return { type: "integer", term: { kind: "variable", variable, next } };
  return { type: "boolean", condition: equals(variable, 1, next) };
}

function checkRange(left: Term, right: Term, span: Span): void {
  if (left.kind === "constant" && right.kind === "variable") return checkRange(right, left, span);
  if (left.kind !== "variable" || right.kind !== "constant") return;
  const { name, min, max } = left.variable;
  if (right.value < min || right.value > max)
    throw invalid(span, `${right.value} is outside the range of \`${name}\`, ${min}..${max}.`);
}
