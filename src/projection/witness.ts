// Shortest runs that show a conflict, found by following one agent with an explicit stack.
import { entryOf, isUnseen, Part, type Module, type Position, type Step } from "./position.js";

/** Runs can be exponentially long, so a search gives up after this many configurations, and all of them after five times as many. */
const MAX_VISITS = 60_000;

interface Stack {
  readonly id: number;
  readonly call: Position;
  readonly outer: Stack | undefined;
  readonly depth: number;
}

/** A run, by its last move. With no step, that move went into a call or began the run. */
export interface Trail {
  readonly position: Position;
  readonly stack: Stack | undefined;
  /** What the search's `Tagger` has made of the run. */
  readonly tag: number;
  /** Kept only if there are regions: in how many of the open calls the agent has had a part, and if in the last event. */
  readonly involved: number;
  readonly party: boolean;
  readonly step: Step | undefined;
  readonly previous: Trail | undefined;
}

/** Folds the steps of a run into whatever its goal depends on. It starts at 0. `depth` is the open calls after the step. */
export type Tagger = (tag: number, step: Step, depth: number) => number;

/** What the agent sees of a step, if anything. */
type Seen = (step: Step) => string | undefined;

export class Witnesses {
  private allowance = 5 * MAX_VISITS;
  private readonly stacks = new Map<string, Stack>();

  constructor(
    private readonly seen: Seen,
    private readonly hasRegions: boolean,
  ) {}

  one(module: Module, tagger: Tagger, goal: (trail: Trail) => boolean): Trail | undefined {
    const next = (trail: Trail): [Trail, boolean][] => this.moves(trail, tagger).map((move) => [move, isEvent(move)]);
    return this.search(rootsOf(module).map(begin), keyOf, next, goal);
  }

  /** Two runs in which the agent sees the same. */
  two(
    roots: readonly Module[],
    taggers: readonly [Tagger, Tagger],
    goal: (first: Trail, second: Trail) => boolean,
  ): readonly [Trail, Trail] | undefined {
    type Pair = readonly [Trail, Trail];
    const sight = ({ step }: Trail): string | undefined => step && this.seen(step);
    const next = ([first, second]: Pair): [Pair, boolean][] => {
      const [lefts, rights] = [this.moves(first, taggers[0]), this.moves(second, taggers[1])];
      const pairs: [Pair, boolean][] = [];
      for (const right of rights) if (sight(right) === undefined) pairs.push([[first, right], isEvent(right)]);
      for (const left of lefts) {
        const seen = sight(left);
        if (seen === undefined) pairs.push([[left, second], isEvent(left)]);
        else for (const right of rights) if (sight(right) === seen) pairs.push([[left, right], true]);
      }
      return pairs;
    };
    const starts = roots.map((root): Pair => [begin(root), begin(root)]);
    return this.search(
      starts,
      (pair) => pair.map(keyOf).join(" "),
      next,
      (pair) => goal(...pair),
    );
  }

  /** Breadth first, counting only the moves that are events. */
  private search<T>(
    starts: T[],
    key: (state: T) => string,
    next: (state: T) => [T, boolean][],
    goal: (state: T) => boolean,
  ): T | undefined {
    const visited = new Set<string>();
    for (let level = starts; level.length > 0;) {
      const later: T[] = [];
      for (const state of level) {
        if (visited.size === visited.add(key(state)).size) continue;
        if (goal(state)) return state;
        const moves = next(state);
        this.allowance -= 1 + moves.length / 4;
        if (visited.size > MAX_VISITS || this.allowance < 0) return undefined;
        for (const [move, counts] of moves) (counts ? later : level).push(move);
      }
      level = later;
    }
    return undefined;
  }

  private moves(previous: Trail, tagger: Tagger): Trail[] {
    const { position, stack, tag, involved, party } = previous;
    const take = (step: Step, rest: Stack | undefined): Trail => {
      const depth = rest?.depth ?? 0;
      const isParty = this.hasRegions && (step.kind === "sends" || step.kind === "receives");
      return {
        position: step.to,
        stack: rest,
        tag: tagger(tag, step, depth),
        involved: isParty || (this.hasRegions && step.from.leads) ? depth : Math.min(involved, depth),
        party: step.kind === "return" ? party : isParty,
        step,
        previous,
      };
    };
    const isTaken = (step: Step): boolean =>
      step.via ? isUnseen(step) || (step.via.early && step.to.dropped) : step.kind !== "open";
    const trails = position.steps.filter(isTaken).map((step) => take(skipping(step), stack));
    if (position.callee && !position.dropped) {
      const [entry, inner] = [entryOf(position.callee), this.push(position, stack)];
      trails.push({ ...previous, position: entry, stack: inner, step: undefined, previous });
    }
    const part = involved < (stack?.depth ?? 0) ? Part.none : party ? Part.last : Part.earlier;
    for (const step of stack?.call.steps ?? [])
      if (step.via === position && (step.parts ?? part) & part) trails.push(take(step, stack?.outer));
    for (let open = this.hasRegions && !position.dropped ? stack : undefined; open; open = open.outer)
      for (const step of open.depth <= involved ? open.call.steps : [])
        if (step.kind === "open") trails.push(take(step, open.outer));
    return trails;
  }

  private push(call: Position, outer: Stack | undefined): Stack {
    const key = `${call.id} ${outer?.id}`;
    const stack = this.stacks.get(key) ?? { id: this.stacks.size, call, outer, depth: (outer?.depth ?? 0) + 1 };
    this.stacks.set(key, stack);
    return stack;
  }
}

/** The calls that are open, innermost first. */
export function callsOf(stack: Stack | undefined): Position[] {
  const calls: Position[] = [];
  for (let open = stack; open; open = open.outer) calls.push(open.call);
  return calls;
}

/** The modules of started protocols that lead to this one, or else itself. */
export function rootsOf(module: Module): Module[] {
  const above = new Set([module]);
  for (const { callers } of above) for (const caller of callers) above.add(caller.module);
  const roots = [...above].filter(({ protocol }) => protocol.startable);
  return roots.length > 0 ? roots : [...above];
}

/** A call of which the agent sees nothing is passed in one step. */
function skipping(step: Step): Step {
  return step.kind === "return" ? { ...step, kind: "skip" } : step;
}

function begin(module: Module): Trail {
  return {
    position: entryOf(module),
    stack: undefined,
    tag: 0,
    involved: 0,
    party: false,
    step: undefined,
    previous: undefined,
  };
}

function keyOf({ position, stack, tag, involved, party }: Trail): string {
  return `${position.id}/${stack?.id}/${tag}/${involved}${party ? "+" : ""}`;
}

function isEvent({ step }: Trail): boolean {
  return step !== undefined && step.kind !== "return" && step.kind !== "dialogue" && step.kind !== "open";
}
