/** A priority queue: least cost first, and first in among equals. */
export class Heap<Item> {
  private readonly entries: { readonly item: Item; readonly cost: number; readonly serial: number }[] = [];
  private serial = 0;

  constructor(private readonly cost: (item: Item) => number) {}

  push(item: Item): void {
    let index = this.entries.push({ item, cost: this.cost(item), serial: this.serial++ }) - 1;
    while (index > 0 && this.raise(index, (index - 1) >> 1)) index = (index - 1) >> 1;
  }

  pop(): Item | undefined {
    const { entries } = this;
    const [least] = entries;
    const last = entries.pop();
    if (last && last !== least) entries[0] = last;
    for (let index = 0; ;) {
      const left = 2 * index + 1;
      const child = this.before(left + 1, left) ? left + 1 : left;
      if (!this.raise(child, index)) return least?.item;
      index = child;
    }
  }

  private before(first: number, second: number): boolean {
    const [a, b] = [this.entries[first], this.entries[second]];
    return a !== undefined && b !== undefined && (a.cost === b.cost ? a.serial < b.serial : a.cost < b.cost);
  }

  /** Swaps a child with its parent if they are out of order. */
  private raise(child: number, parent: number): boolean {
    const [below, above] = [this.entries[child], this.entries[parent]];
    if (!below || !above || !this.before(child, parent)) return false;
    this.entries[child] = above;
    this.entries[parent] = below;
    return true;
  }
}
