// What can happen next on each floor, and where that leaves the chart.
import type { EachNode } from "../../joint/model.js";
import type { StateBudget } from "../explicit/graph.js";
import { agentOf, includes, listOf, type Agents } from "./agents.js";
import { callerOf, hasEnded, type Caller, type Frame, type Frames, type Passage, type Thread } from "./frames.js";
import { isBlocked, type Network } from "./network.js";
import { occurrences, type Occurrence } from "./occurrences.js";

/** Hears what a move sets off. `joined` is given the path of the thread whose dialogues have ended. */
export interface Effects {
  entered: Passage["entered"];
  joined(path: string): void;
}

/** A frame in the tree, with the ways to put another in its place. */
export interface Site {
  readonly frame: Frame;
  readonly thread: Thread;
  readonly path: string;
  readonly caller: Caller | undefined;
  readonly depth: number;
  /** The hub, if this is under a deadline; and whether this thread is itself the dialogue that has one. */
  readonly guard: { readonly hub: number; readonly direct: boolean } | undefined;
  /** The first frame of this thread, once `frame` is replaced. */
  inThread(frame: Frame, passage: Passage): Frame;
  /** The outermost thread, once this one is replaced. */
  inTree(thread: Thread, effects: Effects): Thread;
}

export type Move = { readonly site: Site } & (
  | { readonly kind: "event"; readonly occurrence: Occurrence }
  | { readonly kind: "grant"; readonly holder: number; readonly to: number }
  | { readonly kind: "deadline"; readonly node: EachNode }
);

export function passageOf(effects: Effects, path: string): Passage {
  return { entered: effects.entered, joined: () => effects.joined(path) };
}

export function recipientsOf({ sends }: Occurrence): Agents {
  return sends.reduce((all, { to }) => all | to, 0n);
}

export class Moves {
  private readonly known = new Map<Frame, readonly Occurrence[]>();

  constructor(
    private readonly frames: Frames,
    private readonly budget: StateBudget,
  ) {}

  from(thread: Thread, network: Network): Move[] {
    const found: Move[] = [];
    const root = { frame: thread.frame, thread, path: "", caller: undefined, depth: 0, guard: undefined };
    this.visit({ ...root, inThread: (frame) => frame, inTree: (next) => next }, network, found);
    return found;
  }

  /** Whether the agent has something to do, on the floor whose first frame this is. */
  acts(agent: number, frame: Frame): boolean {
    const { node, names, callee, threads } = frame;
    if (callee) return this.acts(agent, callee);
    if (node.kind === "end") return agentOf(node.owner.hub, names) === agent;
    if (node.kind !== "each" && node.kind !== "parallel") return this.at(frame).some(({ sender }) => sender === agent);
    return agentOf(node.hub, names) === agent || threads.some((thread) => this.acts(agent, thread.frame));
  }

  private at(frame: Frame): readonly Occurrence[] {
    let known = this.known.get(frame);
    if (known) return known;
    known = frame.node.kind === "choice" ? occurrences(frame.node, frame.names, this.budget) : [];
    this.known.set(frame, known);
    return known;
  }

  private visit(site: Site, network: Network, found: Move[]): void {
    const { frame, path, caller } = site;
    const { node, callee, threads } = frame;
    if (isBlocked(network, path)) return;
    if (callee) {
      const inThread: Site["inThread"] = (next, passage) =>
        site.inThread(this.frames.resume({ ...frame, callee: next }, caller, passage), passage);
      return this.visit(
        { ...site, frame: callee, caller: callerOf(frame, caller), depth: site.depth + 1, inThread },
        network,
        found,
      );
    }
    if (node.kind !== "each" && node.kind !== "parallel") return this.offer(site, found);
    const hub = agentOf(node.hub, frame.names);
    const timed = node.kind === "each" && node.within !== undefined;
    const guard = timed ? { hub, direct: true } : site.guard && { ...site.guard, direct: false };
    threads.forEach((thread, index) => {
      if (hasEnded(thread)) return;
      const inTree: Site["inTree"] = (next, effects) => {
        const passage = passageOf(effects, path);
        const resumed = this.frames.resume({ ...frame, threads: threads.with(index, next) }, caller, passage);
        return site.inTree(
          { frame: site.inThread(resumed, passage), members: site.thread.members, holder: this.frames.holder(hub) },
          effects,
        );
      };
      const inner = { frame: thread.frame, thread, path: `${path}${index}/`, guard, inTree };
      this.visit({ ...site, ...inner, inThread: (next) => next }, network, found);
    });
    if (timed) found.push({ site, kind: "deadline", node });
  }

  /** A grant is a step of its own only where it tells the holder who has won, and the winner's event may not. */
  private offer(site: Site, found: Move[]): void {
    const { holder, granted } = site.thread;
    const open = this.at(site.frame).filter(({ sender }) => granted === undefined || sender === granted);
    const senders = listOf(open.reduce((all, { sender }) => all | (1n << BigInt(sender)), 0n));
    const unseen = (one: Occurrence, agent: number): boolean =>
      one.sender !== agent && !includes(recipientsOf(one), agent);
    if (holder !== undefined && senders.length > 1 && open.some((one) => unseen(one, holder)))
      for (const to of senders) found.push({ site, kind: "grant", holder, to });
    else for (const occurrence of open) found.push({ site, kind: "event", occurrence });
  }
}
