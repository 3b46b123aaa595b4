// The latest of the names that have been added. Clients come and go without end, so the oldest are let go.
const MAX_NAMES = 10_000;

export class RecentNames {
  /** Oldest first. */
  private readonly names = new Set<string>();

  has(name: string): boolean {
    return this.names.has(name);
  }

  add(name: string): void {
    const { names } = this;
    names.delete(name);
    names.add(name);
    const [oldest = ""] = names;
    if (names.size > MAX_NAMES) names.delete(oldest);
  }

  delete(name: string): void {
    this.names.delete(name);
  }
}
