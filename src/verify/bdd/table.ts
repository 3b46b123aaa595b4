// The store of BDD nodes and of computed results, on typed arrays.
import { Exhausted, type Watch } from "../watch.js";

/** An edge: twice a node's index, plus 1 if it is complemented. A node's high edge never is. */
export type Bdd = number;
export const TRUE: Bdd = 0;
export const FALSE: Bdd = 1;
export const LEAF_LEVEL = 2 ** 30;

/** A node is four numbers: level, low edge, high edge, and the next node in its bucket or among the free. */
const BYTES_PER_NODE = 16 + 4 + 8;
const FIRST_CAPACITY = 2 ** 14;
const MAX_CAPACITY = 2 ** 28;

export class Table {
  /** Nodes made so far, those since collected too. */
  made = 0;
  /** What survives a collection. It is a stack, so that a caller can release all that was added after a mark. */
  readonly kept: Bdd[] = [];
  protected nodes = new Int32Array(4 * FIRST_CAPACITY);
  private buckets = new Int32Array(FIRST_CAPACITY);
  /** An entry is an operation, two operands and the result. */
  private cache = new Int32Array(2 * FIRST_CAPACITY);
  private used = 1;
  private free = 0;
  private live = 1;
  private collectAt = 2 ** 20;
  private steps = 0;

  constructor(
    private readonly watch: Watch,
    private readonly megabytes: number,
  ) {
    this.nodes[0] = LEAF_LEVEL;
    this.collectAt = Math.min(this.collectAt, this.affordable / 4);
  }

  level(f: Bdd): number {
    return this.nodes[(f >> 1) << 2] ?? 0;
  }

  low(f: Bdd): Bdd {
    return (this.nodes[((f >> 1) << 2) + 1] ?? 0) ^ (f & 1);
  }

  high(f: Bdd): Bdd {
    return (this.nodes[((f >> 1) << 2) + 2] ?? 0) ^ (f & 1);
  }

  node(level: number, low: Bdd, high: Bdd): Bdd {
    if (low === high) return low;
    const flip = high & 1;
    low ^= flip;
    high ^= flip;
    const { nodes, buckets } = this;
    const bucket = hash(level, low, high) & (buckets.length - 1);
    for (let index = buckets[bucket] ?? 0; index !== 0; index = nodes[(index << 2) + 3] ?? 0) {
      const at = index << 2;
      if (nodes[at + 1] === low && nodes[at + 2] === high && nodes[at] === level) return (index << 1) | flip;
    }
    let index = this.free;
    if (index !== 0) this.free = nodes[(index << 2) + 3] ?? 0;
    else if (this.used < buckets.length) index = this.used++;
    else return (this.grow(), this.node(level, low, high) ^ flip);
    const at = index << 2;
    nodes[at] = level;
    nodes[at + 1] = low;
    nodes[at + 2] = high;
    nodes[at + 3] = buckets[bucket] ?? 0;
    buckets[bucket] = index;
    this.live++;
    this.made++;
    return (index << 1) | flip;
  }

  keep(f: Bdd): Bdd {
    this.kept.push(f);
    return f;
  }

  /** A safe point: if enough has piled up, frees all nodes but those under `kept` and `live`. */
  tidy(...live: readonly Bdd[]): void {
    if (this.live >= this.collectAt) this.collect(live);
  }

  collect(live: readonly Bdd[]): void {
    const { nodes, buckets } = this;
    const marks = new Uint8Array(this.used);
    const pending = this.kept.concat(live);
    for (let f; (f = pending.pop()) !== undefined;) {
      if (marks[f >> 1]) continue;
      marks[f >> 1] = 1;
      pending.push(this.low(f), this.high(f));
    }
    buckets.fill(0);
    this.cache.fill(0);
    this.free = 0;
    this.live = 1;
    for (let index = this.used - 1; index > 0; index--) {
      if (marks[index]) {
        this.live++;
        this.link(index);
      } else {
        nodes[(index << 2) + 3] = this.free;
        this.free = index;
      }
    }
    this.collectAt = Math.max(this.collectAt, Math.min(2 * this.live, (this.live + this.affordable) / 2));
  }

  /** Counts a step of work that may run long. */
  tick(): void {
    if ((++this.steps & 0xffff) === 0) this.watch.pulse(this.live, "nodes");
  }

  /** -1 if it is not known. An operation is a number above 0. */
  protected recall(operation: number, f: Bdd, g: Bdd): Bdd {
    const { cache } = this;
    const at = (hash(operation, f, g) << 2) & (cache.length - 1);
    return cache[at + 1] === f && cache[at + 2] === g && cache[at] === operation ? (cache[at + 3] ?? -1) : -1;
  }

  protected remember(operation: number, f: Bdd, g: Bdd, result: Bdd): Bdd {
    const { cache } = this;
    const at = (hash(operation, f, g) << 2) & (cache.length - 1);
    cache[at] = operation;
    cache[at + 1] = f;
    cache[at + 2] = g;
    cache[at + 3] = result;
    this.tick();
    return result;
  }

  /** The largest capacity within the memory limit. While it grows, the old table is held too. */
  private get affordable(): number {
    return Math.min(MAX_CAPACITY, 2 ** Math.floor(Math.log2((this.megabytes * 2 ** 20) / (1.5 * BYTES_PER_NODE))));
  }

  /** Only when no node is free. */
  private grow(): void {
    const capacity = 2 * this.buckets.length;
    if (capacity > this.affordable)
      throw new Exhausted(
        `the memory limit of ${this.megabytes} MB was reached`,
        "Raise `--max-memory`, or make the model smaller.",
      );
    const nodes = new Int32Array(4 * capacity);
    nodes.set(this.nodes);
    this.nodes = nodes;
    this.buckets = new Int32Array(capacity);
    this.cache = new Int32Array(2 * capacity);
    for (let index = 1; index < this.used; index++) this.link(index);
  }

  private link(index: number): void {
    const { nodes, buckets } = this;
    const at = index << 2;
    const bucket = hash(nodes[at] ?? 0, nodes[at + 1] ?? 0, nodes[at + 2] ?? 0) & (buckets.length - 1);
    nodes[at + 3] = buckets[bucket] ?? 0;
    buckets[bucket] = index;
  }
}

function hash(a: number, b: number, c: number): number {
  const mixed = (Math.imul(a, 0x2c1b3c6d) + Math.imul(b, 0x297a2d39) + Math.imul(c, 0x5bd1e995)) | 0;
  return mixed ^ (mixed >>> 15);
}
