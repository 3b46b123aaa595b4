// Terms as exact linear forms.
import type { Term, Variable } from "./system.js";

export type Reading = Term & { readonly kind: "variable" };

/** (constant + the sum of each reading times its factor) / divisor, which is positive. */
export interface Linear {
  readonly constant: bigint;
  readonly factors: readonly (readonly [Reading, bigint])[];
  readonly divisor: bigint;
}

/** In place of a form: the term divides by zero, or is linear only once the variable's value is fixed. */
export type Obstacle = "undefined" | Variable;

export const isLinear = (result: Linear | Obstacle): result is Linear =>
  typeof result === "object" && "factors" in result;

const constant = (value: number): Linear => ({ constant: BigInt(value), factors: [], divisor: 1n });

function scaled(form: Linear, by: bigint, over = 1n): Linear {
  if (over < 0n) return scaled(form, -by, -over);
  const factors = by === 1n ? form.factors : form.factors.map(([reading, factor]) => [reading, factor * by] as const);
  return { constant: form.constant * by, factors, divisor: form.divisor * over };
}

export function linear(term: Term, fixed: ReadonlyMap<Variable, number>): Linear | Obstacle {
  if (term.kind === "constant") return constant(term.value);
  if (term.kind === "variable") {
    const value = term.next ? undefined : fixed.get(term.variable);
    return value === undefined ? { ...constant(0), factors: [[term, 1n]] } : constant(value);
  }
  const parts: { form: Linear; inverse: boolean }[] = [];
  for (const { term: part, inverse } of term.parts) {
    const form = linear(part, fixed);
    if (!isLinear(form)) return form;
    parts.push({ form, inverse });
  }
  if (term.kind === "sum") {
    const divisor = [...new Set(parts.map(({ form }) => form.divisor))].reduce((a, b) => a * b, 1n);
    const forms = parts.map(({ form, inverse }) => scaled(form, ((inverse ? -1n : 1n) * divisor) / form.divisor));
    const sum = forms.reduce((total, form) => total + form.constant, 0n);
    return { constant: sum, factors: forms.flatMap(({ factors }) => factors), divisor };
  }
  let product = constant(1);
  for (const { form, inverse } of parts) {
    const [left, right] = [product.factors[0]?.[0].variable, form.factors[0]?.[0].variable];
    if (right && inverse) return right;
    if (left && right) return left.max - left.min < right.max - right.min ? left : right;
    if (inverse && form.constant === 0n) return "undefined";
    if (inverse) product = scaled(product, form.divisor, form.constant);
    else
      product = right ? scaled(form, product.constant, product.divisor) : scaled(product, form.constant, form.divisor);
  }
  return product;
}
