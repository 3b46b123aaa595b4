// Gives each variable its levels, and turns conditions into BDDs.
import { sumWithin } from "../bdd/linear.js";
import { not, type Manager } from "../bdd/manager.js";
import type { Bits } from "../bdd/symbolic-model.js";
import { FALSE, TRUE, type Bdd } from "../bdd/table.js";
import { Exhausted } from "../watch.js";
import { isLinear, linear } from "./arithmetic.js";
import { equals, type Comparison, type Condition, type Term, type Variable } from "./system.js";

/** Operations on BDDs recurse once for each level. */
const MAX_LEVELS = 5000;

export class Encoding {
  /** How many levels there are. */
  readonly count: number;
  /** The levels of each variable's distance from its least value, lowest bit first. A next value is one level below. */
  private readonly bits = new Map<Variable, number[]>();
  /** Shared parts, such as the guards that `Other` negates, are encoded once. Valid until the next collection. */
  private known = new Map<Condition, Bdd>();

  constructor(
    private readonly bdd: Manager,
    blocks: readonly (readonly Variable[])[],
    changing: ReadonlySet<Variable>,
  ) {
    let level = 0;
    for (const block of blocks) {
      const widths = block.map(({ min, max }) => (max === min ? 0 : (max - min).toString(2).length));
      for (let bit = Math.max(...widths) - 1; bit >= 0; bit--)
        for (const variable of block.filter((_, index) => bit < (widths[index] ?? 0))) {
          this.bits.set(variable, [level, ...this.levelsOf(variable)]);
          level += changing.has(variable) ? 2 : 1;
        }
    }
    this.count = level;
    if (level > MAX_LEVELS)
      throw new Exhausted(
        `the model needs ${level} BDD variables, over the limit of ${MAX_LEVELS}`,
        "Make it smaller.",
      );
  }

  levelsOf(variable: Variable): readonly number[] {
    return this.bits.get(variable) ?? [];
  }

  valueIn(state: Bits, variable: Variable): string {
    const offset = this.levelsOf(variable).reduce((sum, level, bit) => sum + (state[level] ?? 0) * 2 ** bit, 0);
    return variable.values[offset] ?? String(variable.min + offset);
  }

  /** Leaves out the bit patterns that stand for no value. */
  inRange(variable: Variable, next = false): Bdd {
    const weights = new Map(this.levelsOf(variable).map((level, bit) => [level + Number(next), 2 ** bit]));
    return sumWithin(this.bdd, weights, 0, variable.max - variable.min);
  }

  unchanged(variable: Variable): Bdd {
    const { bdd } = this;
    const bit = (level: number): Bdd => bdd.node(level, FALSE, TRUE);
    return bdd.all(this.levelsOf(variable).map((level) => bdd.iff(bit(level), bit(level + 1))));
  }

  encode(condition: Condition): Bdd {
    this.known = new Map();
    return this.shared(condition);
  }

  private shared(condition: Condition): Bdd {
    let result = this.known.get(condition);
    if (result === undefined) this.known.set(condition, (result = this.build(condition)));
    return result;
  }

  private build(condition: Condition): Bdd {
    const { bdd } = this;
    if (condition.kind === "not") return not(this.shared(condition.of));
    if (condition.kind === "compare") {
      const parts = [condition.left, condition.right].map((term, index) => ({ term, inverse: index === 1 }));
      return this.sign({ kind: "sum", parts }, condition.is, new Map());
    }
    const parts = condition.parts.map((part) => this.shared(part));
    if (condition.kind === "xor") return parts.reduce((f, g) => not(bdd.iff(f, g)), FALSE);
    return condition.kind === "and" ? bdd.all(parts) : bdd.any(parts);
  }

  /** Compares the term with 0. Where it is not linear, that is done for each value of a variable. */
  private sign(term: Term, is: Comparison, fixed: ReadonlyMap<Variable, number>): Bdd {
    const { bdd } = this;
    const form = linear(term, fixed);
    if (form === "undefined") return FALSE;
    if (!isLinear(form)) {
      let result = FALSE;
      for (let value = form.min; value <= form.max; value++) {
        const rest = this.sign(term, is, new Map(fixed).set(form, value));
        result = bdd.or(result, bdd.and(this.build(equals(form, value)), rest));
        bdd.tick();
      }
      return result;
    }
    const weights = new Map<number, number>();
    let [constant, size] = [form.constant, 0];
    for (const [{ variable, next }, factor] of form.factors) {
      constant += factor * BigInt(variable.min);
      this.levelsOf(variable).forEach((current, bit) => {
        const [level, weight] = [current + Number(next), Number(factor) * 2 ** bit];
        weights.set(level, (weights.get(level) ?? 0) + weight);
        size += Math.abs(weight);
      });
    }
    const zero = -Number(constant);
    if (!Number.isSafeInteger(size + Math.abs(zero)))
      throw new Exhausted("the model's arithmetic passes 2^53", "Use smaller ranges or factors.");
    const least = is === "<" || is === "<=" ? -Infinity : zero + Number(is === ">");
    const most = is === ">" || is === ">=" ? Infinity : zero - Number(is === "<");
    const within = sumWithin(bdd, weights, least, most);
    return is === "<>" ? not(within) : within;
  }
}
