// What runs can reach with groups of given sizes, guards and all. Members are counted and not named, so large groups
// stay cheap, and a call is summed up by the finals that its callee reaches with arguments of those sizes.
import { isTransition, toInterrupts } from "../joint/graph.js";
import { liveNames } from "../joint/liveness.js";
import type { Arrow, CallNode, EachNode, Node, Protocol, Transition } from "../joint/model.js";
import { isFailure } from "../joint/regions.js";
import { fixedRolesOf, isFixedRole } from "../joint/roles.js";
import { afterEach, afterTransitions, countOf, reduced, type Census, type Sizes } from "./census.js";
import { selectLines } from "./tuples.js";

/** One protocol, with groups of given sizes. */
export interface Instance {
  readonly protocol: Protocol;
  readonly sizes: Sizes;
  /** By node and census. The first is the start. */
  readonly states: Map<string, CensusState>;
  readonly finals: Set<string>;
  readonly taken: Set<Transition>;
  readonly callers: Set<CensusState>;
  readonly callees: Set<Instance>;
}

export interface CensusState {
  readonly instance: Instance;
  readonly node: Node;
  readonly census: Census;
  /** The step by which it was first reached. */
  readonly came: { readonly from: CensusState; readonly arrow: Arrow } | undefined;
  /** The next states of its own instance, but for those that only a failure leads to. */
  readonly next: Set<CensusState>;
  /** What it calls, in dialogues and side by side too. */
  callees: readonly Instance[];
}

/** What a run can enter or take. */
export type Part = Node | Transition;

export function partsOf(instances: readonly Instance[]): Part[] {
  return instances.flatMap(({ states, taken }) => [...taken, ...Array.from(states.values(), ({ node }) => node)]);
}

export class CensusGraph {
  private readonly instances = new Map<Protocol, Map<string, Instance>>();
  private readonly live = new Map<Protocol, readonly ReadonlySet<string>[]>();
  private readonly pending = new Set<CensusState>();

  private readonly spend = (): boolean => --this.steps >= 0;

  /** `steps` is how many it may take, over all sizes. */
  constructor(private steps: number) {}

  /** The instance, then all that it calls. Undefined once the steps have run out. */
  explore(protocol: Protocol, sizes: Sizes): Instance[] | undefined {
    const found = new Set([this.instance(protocol, sizes)]);
    for (const state of this.pending) {
      if (this.steps < 0) break;
      this.pending.delete(state);
      for (const [arrow, census] of this.waysOn(state)) {
        if (this.steps < 0) break;
        const next = this.state(state.instance, arrow.to, census, { from: state, arrow });
        if (!isTransition(arrow) || !isFailure(arrow)) state.next.add(next);
      }
    }
    for (const { callees } of found) for (const callee of callees) found.add(callee);
    return this.steps < 0 ? undefined : [...found];
  }

  private instance(protocol: Protocol, sizes: Sizes): Instance {
    const known = this.instances.get(protocol) ?? new Map<string, Instance>();
    const census = fixedRolesOf(protocol).map(({ name }) => ({ names: new Set([name]), count: sizes.get(name) ?? 1 }));
    const key = protocol.roles.map(({ name }) => sizes.get(name) ?? 1).join();
    let instance = known.get(key);
    if (instance) return instance;
    instance = {
      protocol,
      sizes,
      states: new Map(),
      finals: new Set(),
      taken: new Set(),
      callers: new Set(),
      callees: new Set(),
    };
    this.instances.set(protocol, known.set(key, instance));
    this.state(instance, protocol.entry.to, census, undefined);
    return instance;
  }

  private state(instance: Instance, node: Node, whole: Census, came: CensusState["came"]): CensusState {
    this.steps--;
    const live = this.liveAt(node);
    const { census, key } = reduced(whole, (name) => live.has(name) || isFixedRole(node.protocol, name));
    let state = instance.states.get(`${node.index} ${key}`);
    if (state) return state;
    state = { instance, node, census, came, next: new Set(), callees: [] };
    instance.states.set(`${node.index} ${key}`, state);
    this.pending.add(state);
    return state;
  }

  private liveAt({ protocol, index }: Node): ReadonlySet<string> {
    if (!this.live.has(protocol)) this.live.set(protocol, liveNames(protocol));
    return this.live.get(protocol)?.[index] ?? new Set();
  }

  /** A caller is visited again whenever a callee reaches another final. */
  private *waysOn(state: CensusState): Iterable<readonly [Arrow, Census]> {
    const { instance, node, census } = state;
    const interrupts = toInterrupts(node);
    if (interrupts) yield [interrupts, census];
    if (node.kind === "choice") {
      for (const way of afterTransitions(node, census, instance.sizes, this.spend)) {
        instance.taken.add(way[0]);
        yield way;
      }
    } else if (node.kind === "call") {
      for (const exit of exitsOf(node, this.call(state, [node], census))) yield [exit, census];
    } else if (node.kind === "parallel") {
      const finals = this.call(state, node.branches, census).map((callee) => callee.finals);
      const { selected } = selectLines(node, finals);
      for (const [line, { arrow }] of node.lines.entries()) if (selected.has(line)) yield [arrow, census];
    } else if (node.kind === "each") {
      for (const after of afterEach(node, this.outcomes(state, node), census)) yield [node.next, after];
    } else if (node.kind === "final" && !instance.finals.has(node.name)) {
      instance.finals.add(node.name);
      for (const caller of instance.callers) this.pending.add(caller);
    }
  }

  private call(state: CensusState, calls: readonly CallNode[], census: Census): readonly Instance[] {
    state.callees = calls.map(({ callee, invoke }) => {
      const sizes = callee.roles.flatMap(({ name, size }, index) => {
        const argument = invoke.arguments[index];
        return argument && size !== undefined ? [[name, countOf(argument, census)] as const] : [];
      });
      const called = this.instance(callee, new Map(sizes));
      called.callers.add(state);
      state.instance.callees.add(called);
      return called;
    });
    return state.callees;
  }

  /** The groups that a member can end in. Those that nothing reads count as none. */
  private outcomes(state: CensusState, each: EachNode): (string | undefined)[] {
    if (countOf(each.group, state.census) === 0) return [];
    const pair = [each.hub, each.member].map((name) => ({ names: new Set([name]), count: 1 }));
    const outcomes = new Set<string | undefined>(each.within === undefined ? [] : [undefined]);
    const live = this.liveAt(each.next.to);
    const inside: (readonly [Node, Census])[] = [[each.dialogue.to, pair]];
    for (const [node, census] of inside) {
      if (node.kind === "end") outcomes.add(live.has(node.outcome ?? "") ? node.outcome : undefined);
      if (node.kind === "call")
        for (const { to } of exitsOf(node, this.call(state, [node], census))) inside.push([to, census]);
      if (node.kind !== "choice") continue;
      for (const [transition, after] of afterTransitions(node, census, state.instance.sizes, this.spend)) {
        state.instance.taken.add(transition);
        inside.push([transition.to, after]);
      }
    }
    return [...outcomes];
  }
}

function exitsOf({ exits }: CallNode, [callee]: readonly Instance[]): Arrow[] {
  return [...(callee?.finals ?? [])].flatMap((final) => exits.get(final) ?? []);
}
