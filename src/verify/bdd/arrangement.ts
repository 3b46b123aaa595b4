// Puts the vertices of a hypergraph in a row that few ties cross at any point.

/** A tie of more vertices holds none of them close. */
const WIDEST_TIE = 8;
/** After this many turns, a waiting vertex's claim has doubled. */
const PATIENCE = 4;

interface Entry<T> {
  readonly vertex: T;
  readonly index: number;
  readonly ties: (readonly Entry<T>[])[];
  /** The strength of all its ties, and of those to vertices in the row. */
  total: number;
  placed: number;
  /** The turn in which it was first tied to the row. */
  since: number;
}

/** Takes next the vertex with the greatest share of its ties in the row, and otherwise keeps the given order. */
export function arranged<T>(vertices: readonly T[], ties: readonly (readonly T[])[]): T[] {
  const waiting = new Map(
    vertices.map((vertex, index): [T, Entry<T>] => [
      vertex,
      { vertex, index, ties: [], total: 0, placed: 0, since: 0 },
    ]),
  );
  const strength = ({ length }: readonly unknown[]): number => 1 / (length - 1) ** 2;
  const seen = new Set<string>();
  for (const members of ties) {
    const tie = [...new Set(members)].flatMap((vertex) => waiting.get(vertex) ?? []).sort((a, b) => a.index - b.index);
    const key = tie.map(({ index }) => index).join();
    if (tie.length < 2 || tie.length > WIDEST_TIE || seen.size === seen.add(key).size) continue;
    for (const entry of tie) {
      entry.ties.push(tie);
      entry.total += strength(tie) * (tie.length - 1);
    }
  }
  const row: T[] = [];
  const claim = ({ total, placed, since }: Entry<T>): number =>
    (placed / (total || 1)) * (PATIENCE + row.length - since);
  while (waiting.size > 0) {
    const best = [...waiting.values()].reduce((a, b) => (claim(b) > claim(a) + 1e-9 ? b : a));
    for (const tie of best.ties)
      for (const entry of tie) {
        if (entry.placed === 0) entry.since = row.length;
        entry.placed += strength(tie);
      }
    waiting.delete(best.vertex);
    row.push(best.vertex);
  }
  return row;
}
