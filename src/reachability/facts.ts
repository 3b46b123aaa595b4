// What is certain about a protocol's groups at one point of a run, and what follows from it about a set's size.
import type { AgentSet } from "../joint/model.js";
import { setKey, setOf, sourcesOf, wordsOf } from "../joint/sets.js";
import type { Word } from "../syntax/tree.js";
import type { Population } from "./population.js";

export type Claim =
  /** The set has at least `size` members. */
  | { readonly kind: "least"; readonly set: AgentSet; readonly size: number }
  /** The set has none. */
  | { readonly kind: "empty"; readonly set: AgentSet }
  /** The name stands for one agent. */
  | { readonly kind: "single"; readonly name: Word }
  /** Every member of the name is in the set, or none is. */
  | { readonly kind: "inside" | "outside"; readonly name: Word; readonly set: AgentSet };

/** Forgetting is sound, so the oldest facts make way for new ones and the cost of a node stays bounded. */
const maxFacts = 96;
const maxStrangers = 8;
const maxEmpties = 4;
/** A question that takes more steps than this gets the answer that promises nothing. */
const maxSteps = 2000;

/** A list of demands on one agent: that it is, or is not, in a set. */
interface Demand {
  readonly set: AgentSet;
  readonly member: boolean;
  readonly next: Demand | undefined;
}

interface Fact {
  readonly claim: Claim;
  readonly key: string;
  /** The names whose rebinding ends it. */
  readonly names: readonly string[];
}

export function minus(left: AgentSet, right: AgentSet): AgentSet {
  return { kind: "difference", left, right, span: left.span };
}

export function unionOf(first: AgentSet, others: readonly AgentSet[]): AgentSet {
  return { kind: "union", of: [first, ...others], span: first.span };
}

function factOf(claim: Claim): Fact {
  const name = "name" in claim ? [claim.name.text] : [];
  const set = claim.kind === "single" ? [] : [claim.set];
  const names = [...name, ...set.flatMap(wordsOf).map((word) => word.text)];
  return { claim, key: [claim.kind, ...name, ...set.map(setKey)].join(" "), names };
}

export class Facts {
  private sizes: Map<string, number> | undefined;

  constructor(
    private readonly population: Population,
    private readonly facts: readonly Fact[] = [],
  ) {}

  with(claim: Claim): Facts {
    if (claim.kind === "least" && claim.size <= 0) return this;
    const fact = factOf(claim);
    const old = this.facts.find(({ key }) => key === fact.key)?.claim;
    if (old && (old.kind !== "least" || claim.kind !== "least" || old.size >= claim.size)) return this;
    const kept = old ? this.facts.filter(({ key }) => key !== fact.key) : this.facts;
    return new Facts(this.population, [...kept.slice(1 - maxFacts), fact]);
  }

  /** What still holds once the name stands for other agents. */
  forget(name: string): Facts {
    if (!this.facts.some(({ names }) => names.includes(name))) return this;
    const facts = this.facts.flatMap((fact) => {
      const { claim, names } = fact;
      if (!names.includes(name)) return [fact];
      if (claim.kind === "single" || claim.kind === "outside" || claim.kind === "empty") return [];
      const set = claim.kind === "inside" && claim.name.text === name ? undefined : widen(claim.set, name);
      return set ? [factOf({ ...claim, set })] : [];
    });
    return new Facts(this.population, facts);
  }

  /**
   * What holds both here and in `other`, of the names that both have `bound`; this very object if that is everything.
   * `hasty` forgets a size rather than lower it.
   */
  meet(other: Facts, bound: ReadonlyMap<string, unknown>, hasty: boolean): Facts {
    if (other === this) return this;
    const theirs = new Map(other.facts.map(({ key, claim }) => [key, claim]));
    const facts = this.facts.flatMap((fact): Fact[] => {
      const { claim } = fact;
      const same = theirs.get(fact.key);
      if (!fact.names.every((name) => bound.has(name))) return [];
      if (claim.kind !== "least") return same || other.implies(claim) ? [fact] : [];
      if (same?.kind === "least" && same.size >= claim.size) return [fact];
      const size = other.least(claim.set);
      if (size >= claim.size) return [fact];
      return size > 0 && !hasty ? [{ ...fact, claim: { ...claim, size } }] : [];
    });
    const same = facts.length === this.facts.length && facts.every((fact, index) => fact === this.facts[index]);
    return same ? this : new Facts(this.population, facts);
  }

  /** A lower bound on the number of members. */
  least(set: AgentSet): number {
    const key = setKey(set);
    const size = this.sizes?.get(key) ?? this.count(set);
    (this.sizes ??= new Map()).set(key, size);
    return size;
  }

  isSubset(set: AgentSet, of: AgentSet): boolean {
    return !this.canHold([set], [of]);
  }

  /** Packs disjoint sets of known size into the set, or into the set plus the single agents that it takes away. */
  private count(set: AgentSet): number {
    const { population } = this;
    const roles = population.rolesIn(set);
    const words = wordsOf(set);
    const mentioned = new Set(words.map((word) => word.text));
    const bounds = this.facts.flatMap(({ claim, names }) => (claim.kind === "least" ? [{ claim, names }] : []));
    // Sets that share no name with this one help only through what else is known, so just the latest few are tried.
    const tried = bounds.filter(
      ({ names }, index) => index >= bounds.length - maxStrangers || names.some((name) => mentioned.has(name)),
    );
    const known = [...population.sized(roles, words), ...tried.map(({ claim }) => claim)]
      .map((piece) => ({ set: piece.set, size: piece.size, roles: population.rolesIn(piece.set) }))
      .filter((piece) => piece.roles & roles);
    const sources = new Set(sourcesOf(set));
    const taken = words.filter((word) => !sources.has(word) && this.isSingle(word.text));
    const singles = [...new Map(taken.map((word) => [word.text, setOf(word)])).values()];

    let best = 0;
    for (const spare of singles.length > 0 ? [[], singles] : [[]]) {
      const room = unionOf(set, spare);
      const fitting = known.filter((piece) => this.isSubset(piece.set, room)).sort((a, b) => b.size - a.size);
      // The largest piece can stand in the way of several that add up to more, so smallest first is tried too.
      for (const pieces of [fitting, fitting.toReversed()]) {
        const packed: typeof pieces = [];
        for (const piece of pieces) {
          const meets = (other: typeof piece) => other.roles & piece.roles && this.canHold([other.set, piece.set], []);
          if (!packed.some(meets)) packed.push(piece);
        }
        const lost = spare.filter((single) => packed.some((piece) => this.canHold([single, piece.set], [set])));
        best = Math.max(best, packed.reduce((sum, piece) => sum + piece.size, 0) - lost.length);
      }
    }
    return best;
  }

  private isSingle(name: string): boolean {
    return (
      this.population.isSingle(name) ||
      this.facts.some(({ claim }) => claim.kind === "single" && claim.name.text === name)
    );
  }

  private implies(claim: Exclude<Claim, { kind: "least" }>): boolean {
    if (claim.kind === "single") return this.isSingle(claim.name.text);
    if (claim.kind === "empty") return !this.canHold([claim.set], []);
    const name = setOf(claim.name);
    return claim.kind === "inside" ? !this.canHold([name], [claim.set]) : !this.canHold([name, claim.set], []);
  }

  /** False only if no agent can be in all of `inside` and none of `outside`. */
  private canHold(inside: readonly AgentSet[], outside: readonly AgentSet[]): boolean {
    if (!this.search(inside, outside)) return false;
    // Each empty set multiplies the cases, so only the latest few are used, and only where nothing else settles it.
    const empties = this.facts.flatMap(({ claim }) => (claim.kind === "empty" ? [claim.set] : [])).slice(-maxEmpties);
    return empties.length === 0 || this.search(inside, [...outside, ...empties]);
  }

  /** A tableau search for such an agent. */
  private search(inside: readonly AgentSet[], outside: readonly AgentSet[]): boolean {
    let all: Demand | undefined;
    for (const set of outside) all = { set, member: false, next: all };
    for (const set of inside) all = { set, member: true, next: all };
    const cases = [{ demands: all, roles: this.population.everyRole, names: new Map<string, boolean>() }];
    let steps = 0;
    for (let open = cases.pop(); open; open = cases.pop()) {
      let { demands, roles } = open;
      const names = new Map(open.names);
      // Splitting cases is put off until nothing else is left, by when most of them are already ruled out.
      const splits: Demand[] = [];
      while (demands && roles) {
        if (++steps > maxSteps) return true;
        const demand: Demand = demands;
        const { set, member } = demand;
        demands = demand.next;
        if (set.kind === "name") {
          const name = set.name.text;
          if (member) roles &= this.population.rolesIn(set);
          else roles &= ~this.population.role(name);
          if (names.get(name) === !member) roles = 0n;
          if (names.has(name) || this.population.role(name)) continue;
          names.set(name, member);
          for (const { claim } of member ? this.facts : []) {
            if ((claim.kind !== "inside" && claim.kind !== "outside") || claim.name.text !== name) continue;
            demands = { set: claim.set, member: claim.kind === "inside", next: demands };
          }
        } else if (member === (set.kind === "union")) splits.push(demand);
        else for (const part of partsOf(demand)) demands = { ...part, next: demands };
      }
      if (!roles) continue;
      const split = splits.pop();
      if (!split) return true;
      for (const { set, member } of splits) demands = { set, member, next: demands };
      for (const part of partsOf(split)) cases.push({ demands: { ...part, next: demands }, roles, names });
    }
    return false;
  }
}

function partsOf({ set, member }: Demand): Omit<Demand, "next">[] {
  if (set.kind === "union") return set.of.map((part) => ({ set: part, member }));
  if (set.kind === "name") return [];
  return [
    { set: set.left, member },
    { set: set.right, member: !member },
  ];
}

/** A superset that does not mention the name, if leaving out what is taken away gives one. */
export function widen(set: AgentSet, name: string): AgentSet | undefined {
  if (set.kind === "name") return set.name.text === name ? undefined : set;
  if (set.kind === "union") {
    const of = set.of.flatMap((part) => widen(part, name) ?? []);
    return of.length === set.of.length ? { ...set, of } : undefined;
  }
  const left = widen(set.left, name);
  return left && (wordsOf(set.right).some((word) => word.text === name) ? left : minus(left, set.right));
}
