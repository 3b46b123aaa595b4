// Reads one agent. Its conditions are resolved later, since they can name agents that follow it.
import { parseExpression, type Expression } from "./expression-grammar.js";
import { declare, find } from "./names.js";
import { ALWAYS, equals, NEVER, type Agent, type Condition, type Line, type Variable } from "./system.js";
import { Malformed, type Cursor, type Token } from "./tokens.js";
import { Typing } from "./typing.js";

export interface Draft {
  readonly name: Token;
  readonly agent: Agent;
  /** Those of its variables that every agent sees. */
  readonly observable: readonly Variable[];
  resolve(agents: ReadonlyMap<string, Agent>, observable: readonly Variable[], single: boolean): void;
}

/** The items of `Name: … end Name`, or none if the section is not there. */
function section<T>(cursor: Cursor, name: string, item: () => T): T[] {
  if (!cursor.accept(name)) return [];
  cursor.expect(":");
  return items(cursor, name, item);
}

/** Up to `end Name`. */
export function items<T>(cursor: Cursor, name: string, item: () => T): T[] {
  const found: T[] = [];
  while (!cursor.accept("end")) found.push(cursor.peek().kind === "end" ? cursor.fail(`\`end ${name}\``) : item());
  cursor.expect(name);
  return found;
}

export function statement(cursor: Cursor): Expression {
  const expression = parseExpression(cursor);
  cursor.expect(";");
  return expression;
}

function list(cursor: Cursor, keyword: string, expected: string): Token[] {
  cursor.expect(keyword, "=");
  const words = cursor.words(expected);
  cursor.expect(";");
  return words;
}

function enumeration(name: string, words: readonly Token[]): Variable {
  const values = [...new Set(words.map(({ text }) => text))];
  return { name, type: "enumeration", min: 0, max: Math.max(0, values.length - 1), values };
}

function parseType(cursor: Cursor, name: string): Variable {
  const first = cursor.peek();
  if (cursor.accept("boolean")) return { name, type: "boolean", min: 0, max: 1, values: ["false", "true"] };
  if (cursor.at("{")) {
    const words = cursor.words("a value");
    if (words.length > 0) return enumeration(name, words);
  } else {
    if (first.kind !== "number" && !cursor.at("-")) cursor.fail("`boolean`, a range such as `0..3`, or `{…}`");
    const min = cursor.integer();
    cursor.expect("..");
    const max = cursor.integer();
    if (min <= max) return { name, type: "integer", min, max, values: [] };
  }
  throw new Malformed("invalid", cursor.from(first), `\`${name}\` has no possible value.`);
}

export function parseAgent(cursor: Cursor): Draft {
  const name = cursor.word("the name of an agent");
  const isEnvironment = name.text === "Environment";
  const variables = new Map<string, Variable>();
  const declaration = (): Variable => {
    const word = cursor.word("the name of a variable");
    cursor.expect(":");
    const variable = declare(variables, word, "variable", parseType(cursor, `${name.text}.${word.text}`));
    cursor.expect(";");
    return variable;
  };

  const observed = !isEnvironment && cursor.at("Lobsvars") ? list(cursor, "Lobsvars", "a variable") : [];
  const observable = isEnvironment ? section(cursor, "Obsvars", declaration) : [];
  section(cursor, "Vars", declaration);
  const [red, secondRed] = section(cursor, "RedStates", () => statement(cursor));
  if (secondRed)
    throw new Malformed("invalid", secondRed.span, "`RedStates` holds one condition.", "Join them with `or`.");
  const actions = isEnvironment && !cursor.at("Actions") ? [] : list(cursor, "Actions", "an action");
  const action = enumeration(`${name.text}.Action`, actions);
  const choices = section(cursor, "Protocol", () => parseChoice(cursor, action));
  if (choices.length === 0 && !isEnvironment)
    throw new Malformed("invalid", name.span, `\`${name.text}\` has no protocol.`, "Give it `Other: {…};` at least.");
  const lines = section(cursor, "Evolution", () => {
    const first = cursor.peek();
    const effect = parseExpression(cursor);
    cursor.expect("if");
    return { effect, guard: statement(cursor), span: cursor.from(first) };
  });
  cursor.expect("end", "Agent");

  const sees = new Set(variables.values());
  const agent: Agent = {
    name: name.text,
    span: name.span,
    variables,
    action,
    sees,
    red: NEVER,
    protocol: ALWAYS,
    evolution: [],
  };
  const resolve: Draft["resolve"] = (agents, shared, single) => {
    const environment = agents.get("Environment")?.variables ?? new Map<string, Variable>();
    for (const variable of shared) sees.add(variable);
    for (const word of observed) sees.add(find(environment, word, "variable of `Environment` called"));
    const [local, joint] = [new Typing(agents, agent), new Typing(agents, agent, true)];
    if (red) agent.red = local.condition(red);
    agent.protocol = protocolOf(action, choices, local);
    agent.evolution = grouped(
      lines.map(({ effect, guard, span }) => ({
        span,
        assignments: local.assignments(effect),
        guard: joint.condition(guard),
      })),
      single,
    );
  };
  return { name, agent, observable, resolve };
}

interface Choice {
  /** Undefined for `Other`. */
  readonly guard: Expression | undefined;
  readonly allowed: Condition;
}

function parseChoice(cursor: Cursor, action: Variable): Choice {
  const first = cursor.peek();
  const guard = cursor.accept("Other") ? undefined : parseExpression(cursor);
  cursor.expect(":");
  const indices = new Map(action.values.map((value, index) => [value, index]));
  const parts = cursor.words("an action").map((word) => equals(action, find(indices, word, "action")));
  if (parts.length === 0) throw new Malformed("invalid", cursor.from(first), "This line allows no action.");
  cursor.expect(";");
  if (!guard && !cursor.at("end"))
    throw new Malformed("invalid", first.span, "`Other` must be the protocol's last line.");
  return { guard, allowed: { kind: "or", parts } };
}

function protocolOf(action: Variable, choices: readonly Choice[], typing: Typing): Condition {
  if (choices.length === 0) {
    const left = { kind: "variable", variable: action, next: false } as const;
    return { kind: "compare", left, is: "<=", right: { kind: "constant", value: action.max } };
  }
  const guards: Condition[] = [];
  const parts = choices.map(({ guard, allowed }): Condition => {
    const condition: Condition = guard ? typing.condition(guard) : { kind: "not", of: { kind: "or", parts: guards } };
    if (guard) guards.push(condition);
    return { kind: "and", parts: [condition, allowed] };
  });
  return { kind: "or", parts };
}

function grouped(lines: readonly Line[], single: boolean): Line[][] {
  const groups = new Map<Variable | undefined, Line[]>();
  for (const line of lines) {
    const targets = line.assignments.map(({ target }) => target);
    if (single && targets.length > 1)
      throw new Malformed("invalid", line.span, "Under `SingleAssignment`, a line assigns one variable.", "Split it.");
    const twice = targets.find((target, index) => targets.indexOf(target) < index);
    if (twice) throw new Malformed("invalid", line.span, `This line assigns \`${twice.name}\` twice.`);
    const key = single ? targets[0] : undefined;
    if (!groups.get(key)?.push(line)) groups.set(key, [line]);
  }
  return [...groups.values()];
}
