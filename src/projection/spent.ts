// A call that an agent has seen nothing of, and that has no event or mark for it but in its callee, is spent.
// Any number of spent calls collapse into one relation between finals, so unseen recursion needs no stack.
import { afterFailure, NO_FINAL } from "../machine/ending.js";
import type { Budget } from "./budget.js";
import { failuresPast, finalsIfFailed } from "./failures.js";
import { closure, entryOf, exitName, type Module, type Position } from "./position.js";
import { mayBeOutermost, type Frame } from "./view.js";

/** From each part of an inner module's exit to the parts of the exit that an outer one then has. */
export type Relation = ReadonlyMap<string, ReadonlySet<string>>;

/** What a module can do before the agent sees anything. */
export interface Opening {
  readonly positions: ReadonlySet<Position>;
  readonly spent: readonly Position[];
  readonly unspent: readonly Position[];
}

export class SpentCalls {
  private readonly openings = new Map<Module, Opening>();
  private readonly relations = new Map<Module, ReadonlyMap<Module, Relation>>();
  private readonly between = new Map<string, ReadonlySet<string>>();
  private readonly hops = new Map<Position, [string, string][]>();

  constructor(private readonly budget: Budget) {}

  opening(module: Module): Opening {
    let opening = this.openings.get(module);
    if (opening) return opening;
    const positions = closure([entryOf(module)]);
    const calls = callsAmong(positions);
    // The agent cannot tell two calls of one module apart, so one that is not spent keeps the other on the stack.
    const matters = ({ steps }: Position): boolean => steps.some(({ to }) => to.involves || to.marked);
    const kept = new Set(calls.filter(matters).map(({ callee }) => callee));
    const spent = calls.filter(({ callee }) => !kept.has(callee));
    opening = { positions, spent, unspent: calls.filter(({ callee }) => kept.has(callee)) };
    this.openings.set(module, opening);
    return opening;
  }

  /** The modules that can begin under any number of spent calls of `outer`, itself included. */
  through(outer: Module): ReadonlyMap<Module, Relation> {
    const known = this.relations.get(outer);
    if (known) return known;
    const names = [...outer.finals.map(exitName), ...finalsIfFailed(outer.finals).map(afterFailure), NO_FINAL];
    const identity = new Map(names.map((name) => [name, new Set([name])]));
    const relations = new Map([[outer, identity]]);
    const work = new Set([outer]);
    for (const module of work) {
      work.delete(module);
      const relation = relations.get(module);
      for (const call of this.opening(module).spent) {
        if (!call.callee) continue;
        this.budget.spend(1, call);
        const inner = relations.get(call.callee) ?? new Map<string, Set<string>>();
        if (!relations.has(call.callee)) work.add(call.callee);
        relations.set(call.callee, inner);
        for (const [from, to] of this.hop(call)) {
          const finals = inner.get(from) ?? new Set();
          const before = finals.size;
          for (const final of relation?.get(to) ?? []) finals.add(final);
          inner.set(from, finals);
          if (finals.size > before) work.add(call.callee);
        }
      }
    }
    this.relations.set(outer, relations);
    return relations;
  }

  /** What the parts of the exit of a frame's callee come to for one of its calls, past the spent calls between. */
  exitAt({ kind, callee }: Frame, call: Position, parts: readonly string[]): readonly string[] {
    const relation = kind !== "entered" && call.callee && this.through(call.callee).get(callee);
    return relation ? parts.flatMap((part) => [...(relation.get(part) ?? [])]) : parts;
  }

  /** The finals that a frame's caller reaches with the agent dropped as failed, after these parts of the callee's exit. */
  failuresAfter(frame: Frame, parts: readonly string[]): string[] {
    const finals = frame.calls.flatMap((call) => {
      const reached = this.exitAt(frame, call, parts);
      return failuresPast(call).flatMap(([part, final]) => (reached.includes(part) ? [final] : []));
    });
    const own = mayBeOutermost(frame) ? finalsIfFailed(frame.module.finals) : [];
    return [...new Set([...finals, ...own.filter((final) => parts.includes(afterFailure(final)))])].sort();
  }

  /** The names of the protocols whose spent calls can lie between the two. */
  hidden(outer: Module, inner: Module): ReadonlySet<string> {
    const key = `${entryOf(outer).id} ${entryOf(inner).id}`;
    const known = this.between.get(key);
    if (known) return known;
    const below = this.through(outer);
    const reached = new Set<Module>();
    const work = [inner];
    for (const module of work)
      for (const call of module.callers) {
        this.budget.spend(1, call);
        const caller = call.module;
        if (reached.has(caller) || !below.has(caller) || !this.opening(caller).spent.includes(call)) continue;
        reached.add(caller);
        work.push(caller);
      }
    const names = new Set([...reached].map(({ protocolName }) => protocolName));
    this.between.set(key, names);
    return names;
  }

  /** Pairs of a final of the callee and a final of the caller that can follow it. */
  private hop(call: Position): [string, string][] {
    let pairs = this.hops.get(call);
    if (pairs) return pairs;
    pairs = [[NO_FINAL, NO_FINAL]];
    for (const [from, final] of failuresPast(call)) pairs.push([from, afterFailure(final)]);
    for (const { via, to } of call.steps) {
      if (!via || to.dropped) continue;
      const after = closure([to]);
      this.budget.spend(after.size, call);
      for (const end of after) if (end.node.kind === "final") pairs.push([exitName(via), exitName(end)]);
      for (const final of finalsIfFailed(after)) pairs.push([exitName(via), afterFailure(final)]);
      if (to.endless) pairs.push([exitName(via), NO_FINAL]);
    }
    this.hops.set(call, pairs);
    return pairs;
  }
}

/** The calls in which the agent may see something. */
export function callsAmong(positions: Iterable<Position>): Position[] {
  const calls: Position[] = [];
  for (const position of positions) {
    const entry = position.callee && entryOf(position.callee);
    if (entry && (entry.involves || entry.marked)) calls.push(position);
  }
  return calls;
}
