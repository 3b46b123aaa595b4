export interface Component<Vertex> {
  readonly members: readonly Vertex[];
  /** Whether a path leads from a member back to itself. */
  readonly cyclic: boolean;
}

/** The strongly connected components that `roots` lead to, each after those that it leads to. Tarjan's, unrolled. */
export function components<Vertex>(
  roots: Iterable<Vertex>,
  successors: (vertex: Vertex) => readonly Vertex[],
): Component<Vertex>[] {
  const found: Component<Vertex>[] = [];
  /** A vertex's place in `open`; infinite once its component is closed. */
  const places = new Map<Vertex, number>();
  const open: Vertex[] = [];
  const path: { vertex: Vertex; next: readonly Vertex[]; tried: number; place: number; low: number }[] = [];
  const enter = (vertex: Vertex): void => {
    const place = open.push(vertex) - 1;
    places.set(vertex, place);
    path.push({ vertex, next: successors(vertex), tried: 0, place, low: place });
  };
  for (const root of roots) {
    if (!places.has(root)) enter(root);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const next = top.next[top.tried++];
      if (next !== undefined) {
        const place = places.get(next);
        if (place === undefined) enter(next);
        else top.low = Math.min(top.low, place);
        continue;
      }
      path.pop();
      const parent = path.at(-1);
      if (parent) parent.low = Math.min(parent.low, top.low);
      if (top.low < top.place) continue;
      const members = open.splice(top.place);
      for (const member of members) places.set(member, Infinity);
      found.push({ members, cyclic: members.length > 1 || top.next.includes(top.vertex) });
    }
  }
  return found;
}
