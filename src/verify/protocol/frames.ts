// Where a run stands in the chart: a tree of open calls and dialogues. All that needs no event happens at once.
import type { EachNode, Node, ParallelNode, Protocol } from "../../joint/model.js";
import { liveNames } from "../../joint/liveness.js";
import { agentOf, agentsOf, listOf, only, type Agents, type Names } from "./agents.js";

/** Equal frames are one object. */
export interface Frame {
  readonly id: number;
  readonly node: Node;
  readonly names: Names;
  readonly callee: Frame | undefined;
  readonly threads: readonly Thread[];
}

/** The conversation, a dialogue, or a branch of a parallel call: whatever has a floor. */
export interface Thread {
  readonly frame: Frame;
  /** Those in a dialogue or a branch, but for its hub. */
  readonly members: Agents;
  /** Who has the floor, if a property is about what that agent knows. */
  readonly holder?: number | undefined;
  /** Who has been granted the floor, and not yet used it. */
  readonly granted?: number | undefined;
  /** The hub's last event goes unacknowledged, so only the deadline can end it. */
  readonly stalled?: boolean;
}

/** A call around a frame. */
export interface Caller {
  readonly protocol: Protocol;
  readonly names: Names;
  readonly caller: Caller | undefined;
}

/** What happened on the way from one frame to the next. */
export interface Passage {
  entered(node: Node, outermost: boolean): void;
  joined(): void;
}

/** Thrown where a call would pass the bound on recursion. */
export const tooDeep = new Error("the bound on recursion was reached");

/** A name that marks a call whose callers have been forgotten. It can go deeper for ever, but cannot return or split. */
const ADRIFT = "(adrift)";

export function threadKey({ frame, members, holder, granted, stalled }: Thread): string {
  return `${frame.id}.${members}.${holder ?? ""}.${granted ?? ""}${stalled ? "!" : ""}`;
}

export function hasEnded({ frame, stalled }: Thread): boolean {
  return frame.node.kind === "end" && !stalled;
}

export function callerOf({ node, names }: Frame, caller: Caller | undefined): Caller {
  return { protocol: node.protocol, names, caller };
}

export class Frames {
  private readonly known = new Map<Node, Map<string, Frame>>();
  private readonly live = new Map<Protocol, readonly ReadonlySet<string>[]>();
  private count = 0;

  constructor(
    /** How many calls of one protocol may be open at once. */
    private readonly recursion: number,
    private readonly isViewer: (agent: number) => boolean,
    /** Whether a run is followed down past that bound. What agents are told there would be wrong, as it names callers. */
    private readonly descends: boolean,
  ) {}

  holder(agent: number): number | undefined {
    return this.isViewer(agent) ? agent : undefined;
  }

  enter(node: Node, given: Names, caller: Caller | undefined, passage: Passage): Frame {
    const names = this.trimmed(node, given);
    const frame = { node, names, callee: undefined, threads: [] };
    passage.entered(node, !caller);
    const isAdrift = names.has(ADRIFT);
    if (isAdrift && node.kind !== "choice" && node.kind !== "call") throw tooDeep;
    if (node.kind === "call") {
      const inner = { protocol: node.protocol, names, caller };
      let open = 0;
      for (let call: Caller | undefined = inner; call; call = call.caller) if (call.protocol === node.callee) open++;
      const values = node.invoke.arguments.map((argument) => agentsOf(argument, names));
      const roles = new Map(node.callee.roles.map(({ name }, index) => [name, values[index] ?? 0n]));
      if (isAdrift || open >= this.recursion) {
        if (!this.descends || !caller) throw tooDeep;
        return this.enter(node.callee.entry.to, roles.set(ADRIFT, 0n), caller, passage);
      }
      return this.resume(
        { ...frame, callee: this.enter(node.callee.entry.to, roles, inner, passage) },
        caller,
        passage,
      );
    }
    if (node.kind !== "each" && node.kind !== "parallel") return this.interned(frame);
    const hub = agentOf(node.hub, names);
    const thread = (start: Node, scope: Names, agents: Agents): Thread => ({
      frame: this.enter(start, scope, caller, passage),
      members: agents & ~only(hub),
      holder: this.holder(hub),
    });
    const threads =
      node.kind === "each"
        ? listOf(agentsOf(node.group, names)).map((member) =>
            thread(node.dialogue.to, new Map(names).set(node.member, only(member)), only(member)),
          )
        : node.branches.map((branch) =>
            thread(
              branch,
              names,
              branch.invoke.arguments.reduce((all, set) => all | agentsOf(set, names), 0n),
            ),
          );
    return this.resume({ ...frame, threads }, caller, passage);
  }

  /** Goes on from a call or from dialogues, if they have ended. */
  resume(frame: Omit<Frame, "id">, caller: Caller | undefined, passage: Passage): Frame {
    const { node, names, callee, threads } = frame;
    const exit = node.kind === "call" && callee?.node.kind === "final" ? node.exits.get(callee.node.name) : undefined;
    if (exit) return this.enter(exit.to, names, caller, passage);
    const splits = node.kind === "each" || node.kind === "parallel";
    return splits && threads.every(hasEnded) ? this.join(node, frame, caller, passage) : this.interned(frame);
  }

  /** Threads that have not ended are dropped. */
  join(node: EachNode | ParallelNode, frame: Omit<Frame, "id">, caller: Caller | undefined, passage: Passage): Frame {
    const { threads } = frame;
    const outcomes = threads.map(({ frame: { node: end }, stalled }) =>
      end.kind === "end" && !stalled ? end.outcome : undefined,
    );
    passage.joined();
    if (node.kind === "parallel") {
      const line = node.lines.find(({ pattern }) =>
        pattern.every((final, at) => final === undefined || final === outcomes[at]),
      );
      return line ? this.enter(line.arrow.to, frame.names, caller, passage) : this.interned(frame);
    }
    const names = new Map(frame.names);
    for (const into of node.intos)
      names.set(
        into,
        threads.reduce((all, { members }, at) => (outcomes[at] === into ? all | members : all), 0n),
      );
    return this.enter(node.next.to, names, caller, passage);
  }

  private trimmed({ protocol, index }: Node, names: Names): Names {
    if (names.size === protocol.roles.length) return names;
    if (!this.live.has(protocol)) this.live.set(protocol, liveNames(protocol));
    const live = [...(this.live.get(protocol)?.[index] ?? []), ...(names.has(ADRIFT) ? [ADRIFT] : [])];
    return new Map([...protocol.roles.map(({ name }) => name), ...live].map((name) => [name, names.get(name) ?? 0n]));
  }

  private interned({ node, names, callee, threads }: Omit<Frame, "id">): Frame {
    let known = this.known.get(node);
    if (!known) this.known.set(node, (known = new Map<string, Frame>()));
    const key = `${[...names.values()].join()} ${callee?.id ?? threads.map(threadKey).join()}`;
    let frame = known.get(key);
    if (!frame) known.set(key, (frame = { id: this.count++, node, names, callee, threads }));
    return frame;
  }
}
