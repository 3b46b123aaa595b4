// Where a run stands: a tree with one thread for each floor. A split or a join that needs no event happens at once.
import { agentOf, unionOf, type Agents } from "../../joint/run/agents.js";
import { isSplit, type Branch, type Stepper } from "../../joint/run/stepper.js";
import type { Frame } from "./frames.js";

/** The conversation, a dialogue, or a branch of a parallel call. */
export interface Thread extends Branch<Frame> {
  /** Into which it has split. */
  readonly threads: readonly Thread[];
  /** Who has the floor, if a property is about what that agent knows. */
  readonly holder: number | undefined;
  /** Who has been granted the floor, and not yet used it. */
  readonly granted?: number | undefined;
  /** The hub's last event goes unacknowledged, so only the deadline can end it. */
  readonly stalled?: boolean;
}

/** A thread, apart from its agents and its floor. */
export type Place = Pick<Thread, "frame" | "threads">;

export function threadKey(thread: Thread): string {
  const { frame, threads } = thread;
  const own = `${frame.id}${floorKey(thread)}`;
  if (frame.node.kind !== "parallel") return threads.length > 0 ? `${own}(${threads.map(threadKey).join()})` : own;
  // All that is left of the branches that have ended is which lines they still allow.
  const allows = (final: string | undefined, at: number): boolean => {
    const node = threads[at]?.frame.node;
    return final === undefined || node?.kind !== "end" || node.outcome === final;
  };
  const lines = frame.node.lines.map(({ pattern }) => Number(pattern.every(allows))).join("");
  return `${own}(${threads.map((branch) => (hasEnded(branch) ? "" : threadKey(branch))).join()})${lines}`;
}

export function floorKey({ holder, granted, stalled }: Thread): string {
  const floor = holder === undefined && granted === undefined ? "" : `.${holder ?? ""}.${granted ?? ""}`;
  return stalled ? `${floor}!` : floor;
}

export function hasEnded({ frame, stalled }: Thread): boolean {
  return frame.node.kind === "end" && !stalled;
}

/** Those that a deadline would drop. */
export function lateMembers({ threads }: Place): Agents {
  return unionOf(threads.flatMap((thread) => (hasEnded(thread) ? [] : [thread.members])));
}

export function framesOf(root: Place): Frame[] {
  const places = [root];
  for (const { threads } of places) for (const thread of threads) places.push(thread);
  return places.map(({ frame }) => frame);
}

export class Threads {
  constructor(
    private readonly stepper: Stepper<Frame>,
    /** The agent, if it matters that it has a floor. */
    readonly holder: (agent: number) => number | undefined,
  ) {}

  /** `joined` is called whenever dialogues end. */
  at(frame: Frame, joined: () => void): Place {
    const { node, names } = frame;
    if (!isSplit(node)) return { frame, threads: [] };
    const holder = this.holder(agentOf(node.hub, names));
    const threads = this.stepper
      .split(frame)
      .map(({ frame: first, members }) => ({ ...this.at(first, joined), members, holder }));
    return this.resume({ frame, threads }, joined);
  }

  /** Goes on from dialogues, if all have ended. */
  resume(place: Place, joined: () => void): Place {
    return place.threads.every(hasEnded) ? this.join(place, joined) : place;
  }

  /** Threads that have not ended are dropped. */
  join({ frame, threads }: Place, joined: () => void): Place {
    joined();
    const next = this.stepper.join(frame, threads.filter(hasEnded));
    return next ? this.at(next, joined) : { frame, threads };
  }
}
