// Operations on BDDs. Nothing here collects, so a result is safe until the caller's next `tidy`.
import { FALSE, LEAF_LEVEL, Table, TRUE, type Bdd } from "./table.js";

/** Levels to quantify. */
export interface Levels {
  readonly operation: number;
  readonly has: Uint8Array;
}

/** A move of levels that keeps their order. */
export interface Renaming {
  readonly operation: number;
  readonly to: Int32Array;
}

const AND = 1;
const MEETS = 2;
const overspent = new Error("the conjunction is too large");

export const not = (f: Bdd): Bdd => f ^ 1;

export class Manager extends Table {
  private operations = MEETS;
  private allowance = Infinity;

  levels(levels: readonly number[]): Levels {
    const has = new Uint8Array(levels.reduce((most, level) => Math.max(most, level + 1), 0));
    for (const level of levels) has[level] = 1;
    return { operation: ++this.operations, has };
  }

  renaming(count: number, pairs: readonly (readonly [number, number])[]): Renaming {
    const to = Int32Array.from({ length: count }, (_, level) => level);
    for (const [from, target] of pairs) to[from] = target;
    return { operation: ++this.operations, to };
  }

  and(f: Bdd, g: Bdd): Bdd {
    if (f > g) [f, g] = [g, f];
    if (f === TRUE || f === g) return g;
    if (f === FALSE || f === (g ^ 1)) return FALSE;
    const known = this.recall(AND, f, g);
    if (known >= 0) return known;
    if (this.made > this.allowance) throw overspent;
    const a = this.level(f);
    const b = this.level(g);
    const low = this.and(a <= b ? this.low(f) : f, b <= a ? this.low(g) : g);
    const high = this.and(a <= b ? this.high(f) : f, b <= a ? this.high(g) : g);
    return this.remember(AND, f, g, this.node(a < b ? a : b, low, high));
  }

  or(f: Bdd, g: Bdd): Bdd {
    return not(this.and(not(f), not(g)));
  }

  iff(f: Bdd, g: Bdd): Bdd {
    return this.or(this.and(f, g), this.and(not(f), not(g)));
  }

  /** From the bottom up, so that a long row of small parts takes linear time. */
  all(parts: readonly Bdd[]): Bdd {
    return parts.toSorted((f, g) => this.level(g) - this.level(f)).reduce((f, g) => this.and(f, g), TRUE);
  }

  any(parts: readonly Bdd[]): Bdd {
    return not(this.all(parts.map(not)));
  }

  /** Undefined if that takes more than so many new nodes. */
  andWithin(f: Bdd, g: Bdd, nodes: number): Bdd | undefined {
    this.allowance = this.made + nodes;
    try {
      return this.and(f, g);
    } catch (error) {
      if (error === overspent) return undefined;
      throw error;
    } finally {
      this.allowance = Infinity;
    }
  }

  /** Whether the conjunction can be true, without building it. */
  meets(f: Bdd, g: Bdd): boolean {
    if (f > g) [f, g] = [g, f];
    if (f === FALSE || g === FALSE || f === (g ^ 1)) return false;
    if (f === TRUE || f === g) return true;
    if (this.recall(MEETS, f, g) >= 0) return false;
    const a = this.level(f);
    const b = this.level(g);
    if (this.meets(a <= b ? this.low(f) : f, b <= a ? this.low(g) : g)) return true;
    if (this.meets(a <= b ? this.high(f) : f, b <= a ? this.high(g) : g)) return true;
    this.remember(MEETS, f, g, FALSE);
    return false;
  }

  /** The relational product: the conjunction, with `levels` quantified existentially on the way. */
  andExists(f: Bdd, g: Bdd, levels: Levels): Bdd {
    if (f === g) f = TRUE;
    else if (f > g) [f, g] = [g, f];
    if (f === FALSE || g === FALSE || f === (g ^ 1)) return FALSE;
    const a = this.level(f);
    const b = this.level(g);
    const top = a < b ? a : b;
    if (top >= levels.has.length) return this.and(f, g);
    const known = this.recall(levels.operation, f, g);
    if (known >= 0) return known;
    const quantified = levels.has[top] === 1;
    const low = this.andExists(a <= b ? this.low(f) : f, b <= a ? this.low(g) : g, levels);
    if (quantified && low === TRUE) return this.remember(levels.operation, f, g, TRUE);
    const high = this.andExists(a <= b ? this.high(f) : f, b <= a ? this.high(g) : g, levels);
    return this.remember(levels.operation, f, g, quantified ? this.or(low, high) : this.node(top, low, high));
  }

  exists(f: Bdd, levels: Levels): Bdd {
    return this.andExists(TRUE, f, levels);
  }

  rename(f: Bdd, renaming: Renaming): Bdd {
    const level = this.level(f);
    if (level === LEAF_LEVEL) return f;
    if (f & 1) return not(this.rename(not(f), renaming));
    const known = this.recall(renaming.operation, f, TRUE);
    if (known >= 0) return known;
    const low = this.rename(this.low(f), renaming);
    const high = this.rename(this.high(f), renaming);
    return this.remember(renaming.operation, f, TRUE, this.node(renaming.to[level] ?? level, low, high));
  }

  /** True of just the assignments that give `levels`, which ascend, their value in `bits`. */
  cube(levels: readonly number[], bits: Uint8Array): Bdd {
    return levels.reduceRight(
      (rest, level) => (bits[level] ? this.node(level, FALSE, rest) : this.node(level, rest, FALSE)),
      TRUE,
    );
  }

  /** The least assignment that satisfies `f`, by level. */
  pick(f: Bdd, count: number): Uint8Array {
    const bits = new Uint8Array(count);
    while (this.level(f) !== LEAF_LEVEL) {
      const high = this.low(f) === FALSE;
      bits[this.level(f)] = Number(high);
      f = high ? this.high(f) : this.low(f);
    }
    return bits;
  }

  holds(f: Bdd, bits: Uint8Array): boolean {
    while (this.level(f) !== LEAF_LEVEL) f = bits[this.level(f)] ? this.high(f) : this.low(f);
    return f === TRUE;
  }

  /** How many nodes it has, and the levels on which it depends. */
  measure(f: Bdd): { size: number; support: Set<number> } {
    const support = new Set<number>();
    const seen = new Uint8Array(this.nodes.length >> 5);
    let size = 0;
    for (let pending = [f], g; (g = pending.pop()) !== undefined;) {
      const [byte, bit] = [g >> 4, 1 << ((g >> 1) & 7)];
      if (g <= FALSE || (seen[byte] ?? 0) & bit) continue;
      seen[byte] = (seen[byte] ?? 0) | bit;
      size++;
      support.add(this.level(g));
      pending.push(this.low(g), this.high(g));
    }
    return { size, support };
  }

  /** How many assignments to `width` levels satisfy `f`, which depends on no others. */
  count(f: Bdd, width: number): bigint {
    const total = 1n << BigInt(width);
    const counts = new Map([[TRUE, total]]);
    const of = (g: Bdd): bigint => {
      if (g & 1) return total - of(not(g));
      let count = counts.get(g);
      if (count === undefined) counts.set(g, (count = (of(this.low(g)) + of(this.high(g))) >> 1n));
      this.tick();
      return count;
    };
    return of(f);
  }
}
