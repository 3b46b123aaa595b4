// Formulas of time and knowledge, reduced to what some path, or some state that an agent considers possible, shows.

export type Formula<Atom, Viewer> = {
  /** As its author wrote it. */
  readonly text?: string;
} & (
  | { readonly kind: "atom"; readonly atom: Atom }
  | { readonly kind: "not"; readonly of: Formula<Atom, Viewer> }
  | { readonly kind: "and" | "or"; readonly parts: readonly Formula<Atom, Viewer>[] }
  /** CTL's EX and EG. */
  | { readonly kind: "next" | "forever"; readonly of: Formula<Atom, Viewer> }
  /** E(hold U of). */
  | { readonly kind: "until"; readonly hold: Formula<Atom, Viewer>; readonly of: Formula<Atom, Viewer> }
  /** The dual of knowledge. */
  | { readonly kind: "considers"; readonly viewer: Viewer; readonly of: Formula<Atom, Viewer> }
  /** The dual of common knowledge: one viewer considers that another considers …, in one step or more. */
  | { readonly kind: "chain"; readonly viewers: readonly Viewer[]; readonly of: Formula<Atom, Viewer> }
);

export const truth = { kind: "and", parts: [] } as const;

export const not = <A, V>(of: Formula<A, V>): Formula<A, V> => ({ kind: "not", of });
export const and = <A, V>(parts: readonly Formula<A, V>[]): Formula<A, V> => ({ kind: "and", parts });
export const or = <A, V>(parts: readonly Formula<A, V>[]): Formula<A, V> => ({ kind: "or", parts });
export const implies = <A, V>(left: Formula<A, V>, right: Formula<A, V>): Formula<A, V> => or([not(left), right]);

export const possibly = <A, V>(of: Formula<A, V>): Formula<A, V> => ({ kind: "until", hold: truth, of });
export const always = <A, V>(of: Formula<A, V>): Formula<A, V> => not(possibly(not(of)));
export const eventually = <A, V>(of: Formula<A, V>): Formula<A, V> => not({ kind: "forever", of: not(of) });

/** A(hold U goal). */
export function alwaysUntil<A, V>(hold: Formula<A, V>, goal: Formula<A, V>): Formula<A, V> {
  const short = not(goal);
  return and([not({ kind: "until", hold: short, of: and([short, not(hold)]) }), eventually(goal)]);
}

export function knows<A, V>(viewer: V, of: Formula<A, V>): Formula<A, V> {
  return not({ kind: "considers", viewer, of: not(of) });
}

export function commonlyKnown<A, V>(viewers: readonly V[], of: Formula<A, V>): Formula<A, V> {
  return not({ kind: "chain", viewers, of: not(of) });
}

export function operandsOf<A, V>(formula: Formula<A, V>): readonly Formula<A, V>[] {
  if (formula.kind === "atom") return [];
  if ("parts" in formula) return formula.parts;
  return formula.kind === "until" ? [formula.hold, formula.of] : [formula.of];
}

/** The same formula over other atoms and viewers. Parts that were shared still are. */
export function mapFormula<A, V, B, W>(
  root: Formula<A, V>,
  atom: (atom: A) => B,
  viewer: (viewer: V) => W,
): Formula<B, W> {
  const done = new Map<Formula<A, V>, Formula<B, W>>();
  const convert = (formula: Formula<A, V>): Formula<B, W> => {
    if (formula.kind === "atom") return { ...formula, atom: atom(formula.atom) };
    if ("parts" in formula) return { ...formula, parts: formula.parts.map(map) };
    const of = map(formula.of);
    if (formula.kind === "until") return { ...formula, hold: map(formula.hold), of };
    if (formula.kind === "considers") return { ...formula, viewer: viewer(formula.viewer), of };
    return formula.kind === "chain" ? { ...formula, viewers: formula.viewers.map(viewer), of } : { ...formula, of };
  };
  const map = (formula: Formula<A, V>): Formula<B, W> => {
    const mapped = done.get(formula) ?? convert(formula);
    done.set(formula, mapped);
    return mapped;
  };
  return map(root);
}
