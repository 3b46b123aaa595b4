// How a joint run moves through the chart. Simulations, properties and the page all step it here.
import { liveNames } from "../liveness.js";
import type { Arrow, EachNode, Node, ParallelNode, Protocol } from "../model.js";
import { agentsOf, listOf, only, unionOf, type Agents, type Names } from "./agents.js";
import type { Passage } from "./entries.js";
import type { Occurrence } from "./occurrences.js";

/** Where one open call stands. In a dialogue, or a branch of a parallel call, it has the callers of the split. */
export interface Frame {
  readonly node: Node;
  /** The roles, and the bound names that will still be read. */
  readonly names: Names;
  readonly caller: this | undefined;
}

/** Makes the frames of a run, and so hears of every node that it enters. */
export interface FrameMaker<F extends Frame> {
  entered(node: Node, names: Names, caller: F | undefined): F;
  /** What is to be the caller of the call that begins at this frame. */
  calling(frame: F): F;
}

/** A dialogue, or a branch of a parallel call. */
export interface Branch<F extends Frame> {
  readonly frame: F;
  /** Its agents, but for the hub. */
  readonly members: Agents;
}

export type Split = EachNode | ParallelNode;

export function isSplit(node: Node): node is Split {
  return node.kind === "each" || node.kind === "parallel";
}

const live = new WeakMap<Protocol, readonly ReadonlySet<string>[]>();

/**
 * Each step goes on through calls and returns, to where an event, a split or a join is due, or the run is over. A
 * `passage` is told of the regions on the way.
 */
export class Stepper<F extends Frame> {
  constructor(private readonly maker: FrameMaker<F>) {}

  /** A late role stands for nobody at first, whatever the cast lists for it. */
  start(protocol: Protocol, cast: Names, passage?: Passage): F {
    const names = new Map(protocol.roles.map(({ name, late }) => [name, (late ? undefined : cast.get(name)) ?? 0n]));
    return this.enter(undefined, protocol.entry, names, undefined, passage);
  }

  /** For an interrupt, the frame is the one that `interruptedIn` gives. All calls and dialogues within it are over. */
  take({ caller }: F, { transition, names }: Occurrence, passage?: Passage): F {
    return this.enter(transition.from, transition, names, caller, passage);
  }

  split({ node, names, caller }: F, passageOf?: (branch: number) => Passage): Branch<F>[] {
    if (!isSplit(node)) return [];
    const hub = names.get(node.hub) ?? 0n;
    const branch = (start: Node, scope: Names, agents: Agents, at: number): Branch<F> => ({
      frame: this.enter(node, { to: start, starts: [] }, scope, caller, passageOf?.(at)),
      members: agents & ~hub,
    });
    if (node.kind === "parallel")
      return node.branches.map((call, at) =>
        branch(call, names, unionOf(call.invoke.arguments.map((set) => agentsOf(set, names))), at),
      );
    return listOf(agentsOf(node.group, names))
      .map(only)
      .map((member, at) => branch(node.dialogue.to, new Map(names).set(node.member, member), member, at));
  }

  /** `ended` leaves out the dialogues of members that were dropped. Undefined if no line matches. */
  join({ node, names, caller }: F, ended: readonly Branch<F>[], passage?: Passage): F | undefined {
    const outcomes = ended.map(({ frame }) => (frame.node.kind === "end" ? frame.node.outcome : undefined));
    if (node.kind === "parallel") {
      const line = node.lines.find(({ pattern }) => pattern.every((final, at) => !final || final === outcomes[at]));
      return line && this.enter(node, line.arrow, names, caller, passage);
    }
    if (node.kind !== "each") return undefined;
    const sorted = new Map(names);
    for (const into of node.intos)
      sorted.set(into, unionOf(ended.flatMap(({ members }, at) => (outcomes[at] === into ? [members] : []))));
    return this.enter(node, node.next, sorted, caller, passage);
  }

  private enter(from: Node | undefined, arrow: Arrow, given: Names, outer: F | undefined, passage?: Passage): F {
    passage?.cross(from, arrow, given);
    for (let frame = this.frame(arrow.to, given, outer); ;) {
      const { node, names, caller } = frame;
      const exit = node.kind === "final" && caller?.node.kind === "call" && caller.node.exits.get(node.name);
      if (exit) {
        passage?.cross(caller.node, exit, caller.names);
        frame = this.frame(exit.to, caller.names, caller.caller);
      } else if (node.kind === "call") {
        const values = node.invoke.arguments.map((argument) => agentsOf(argument, names));
        const roles = new Map(node.callee.roles.map(({ name }, index) => [name, values[index] ?? 0n]));
        passage?.cross(undefined, node.callee.entry, roles);
        frame = this.frame(node.callee.entry.to, roles, this.maker.calling(frame));
      } else return frame;
    }
  }

  private frame(node: Node, names: Names, caller: F | undefined): F {
    const { protocol, index } = node;
    if (names.size === protocol.roles.length) return this.maker.entered(node, names, caller);
    if (!live.has(protocol)) live.set(protocol, liveNames(protocol));
    const kept = [...protocol.roles.map(({ name }) => name), ...(live.get(protocol)?.[index] ?? [])];
    return this.maker.entered(node, new Map(kept.map((name) => [name, names.get(name) ?? 0n])), caller);
  }
}
