// Where a run stands: a tree with one thread for each floor. A split or a join that needs no event happens at once,
// but for a join inside a region, which an interrupt can forestall.
import { agentOf, unionOf, type Agents } from "../../joint/run/agents.js";
import { Passage } from "../../joint/run/entries.js";
import { isSplit, type Branch, type Stepper } from "../../joint/run/stepper.js";
import type { Frame } from "./frames.js";
import { around, type OpenEntries } from "./open-entries.js";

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

/** The thread that a step moves, and the regions that it changes, if the protocol has any. */
export interface Course {
  readonly path: string;
  readonly entries: OpenEntries | undefined;
  /** Is called whenever dialogues end. */
  readonly joined: () => void;
}

export class Threads {
  constructor(
    private readonly stepper: Stepper<Frame>,
    /** The agent, if it matters that it has a floor. */
    readonly holder: (agent: number) => number | undefined,
  ) {}

  at(frame: Frame, course: Course): Place {
    const { node, names } = frame;
    if (!isSplit(node)) return { frame, threads: [] };
    const holder = this.holder(agentOf(node.hub, names));
    const { entries } = course;
    const passages: Passage[] = [];
    const threads = this.stepper
      .split(frame, entries && ((at) => (passages[at] = new Passage([]))))
      .map(({ frame: first, members }, at) => {
        const [path, passage] = [`${course.path}${at}/`, passages[at]];
        if (passage) entries?.record(path, passage);
        return { ...this.at(first, { ...course, path }), members, holder };
      });
    return this.resume({ frame, threads }, course);
  }

  /** Goes on from dialogues, if all have ended. */
  resume(place: Place, course: Course): Place {
    if (course.entries && around(course.entries.open, course.path).length > 0) return place;
    return place.threads.every(hasEnded) ? this.join(place, course) : place;
  }

  /** Threads that have not ended are dropped. */
  join({ frame, threads }: Place, course: Course): Place {
    course.joined();
    const join = (passage?: Passage): Frame | undefined => this.stepper.join(frame, threads.filter(hasEnded), passage);
    const next = course.entries ? course.entries.step(course.path, undefined, join) : join();
    return next ? this.at(next, course) : { frame, threads };
  }
}
