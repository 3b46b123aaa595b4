// An interpreted system, with its names resolved and its types checked.
import type { Diagnostic } from "../../diagnostics/diagnostic.js";
import type { Span } from "../../diagnostics/source.js";
import type { Formula } from "../formula.js";

export interface System {
  readonly agents: readonly Agent[];
  readonly initial: Condition;
  /** The word `InitStates`. */
  readonly initialSpan: Span;
  readonly fairness: readonly Claim[];
  readonly claims: readonly Claim[];
  readonly warnings: readonly Diagnostic[];
}

export interface Agent {
  readonly name: string;
  readonly span: Span;
  readonly variables: ReadonlyMap<string, Variable>;
  /** Its choice in one step, as a variable that no state holds. */
  readonly action: Variable;
  /** Its own variables, and those of the Environment that it observes. */
  readonly sees: Set<Variable>;
  red: Condition;
  /** Which actions it may take. */
  protocol: Condition;
  /** In each step, one enabled line of each of these fires. */
  evolution: readonly (readonly Line[])[];
}

/** Takes the integers from `min` to `max`. Those of a boolean or an enumeration index its `values`. */
export interface Variable {
  /** `Agent.name` */
  readonly name: string;
  readonly type: "boolean" | "integer" | "enumeration";
  readonly min: number;
  readonly max: number;
  readonly values: readonly string[];
}

export interface Line {
  readonly span: Span;
  readonly guard: Condition;
  /** Each relates a variable's next value to the present state. */
  readonly assignments: readonly { readonly target: Variable; readonly effect: Condition }[];
}

export type Condition =
  | { readonly kind: "and" | "or" | "xor"; readonly parts: readonly Condition[] }
  | { readonly kind: "not"; readonly of: Condition }
  /** False if either side divides by zero. */
  | { readonly kind: "compare"; readonly left: Term; readonly is: Comparison; readonly right: Term };

export type Comparison = "=" | "<>" | "<" | "<=" | ">" | ">=";

/** Division is exact. */
export type Term =
  | { readonly kind: "constant"; readonly value: number }
  | { readonly kind: "variable"; readonly variable: Variable; readonly next: boolean }
  /** An inverse part is subtracted, or divided by. */
  | { readonly kind: "sum" | "product"; readonly parts: readonly { readonly term: Term; readonly inverse: boolean }[] };

/** A viewer is some agents that pool what they see. */
export type IsplFormula = Formula<Condition, readonly Agent[]>;

export interface Claim {
  readonly span: Span;
  /** Undefined if its logic is not supported. */
  readonly formula: IsplFormula | undefined;
  readonly logic: "ATL" | "LTL" | "CTL*" | undefined;
  /** The parts that it assumes, without which it is vacuous. */
  readonly premises: readonly { readonly formula: IsplFormula; readonly span: Span }[];
}

export const ALWAYS: Condition = { kind: "and", parts: [] };
export const NEVER: Condition = { kind: "or", parts: [] };

export function equals(variable: Variable, value: number, next = false): Condition {
  return { kind: "compare", left: { kind: "variable", variable, next }, is: "=", right: { kind: "constant", value } };
}

export function variablesIn(part: Condition | Term, found = new Set<Variable>()): Set<Variable> {
  if (part.kind === "variable") found.add(part.variable);
  else if (part.kind === "not") variablesIn(part.of, found);
  else if (part.kind === "compare") variablesIn(part.right, variablesIn(part.left, found));
  else if (part.kind !== "constant") for (const one of part.parts) variablesIn("term" in one ? one.term : one, found);
  return found;
}
