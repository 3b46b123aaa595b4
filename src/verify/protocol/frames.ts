// The frames of a bounded model. Equal ones are one object, and calls go only so deep.
import type { Node } from "../../joint/model.js";
import type { Names } from "../../joint/run/agents.js";
import { isSplit, type Frame as RunFrame, type FrameMaker } from "../../joint/run/stepper.js";
import { interiorOf } from "./interior.js";
import type { Tracking } from "./tracking.js";

export interface Frame extends RunFrame {
  readonly id: number;
  /** How many calls are around it. */
  readonly depth: number;
  /** The most calls of one protocol that are open. Infinite past the bound. */
  readonly recursion: number;
  /** The marks of the states that it and its callers are in. */
  readonly inside: bigint;
  /** It stands for all the callers past the bound, to which the run cannot return. */
  readonly forgotten?: boolean;
}

/** Thrown where a run cannot be followed past the bound on recursion. */
export const tooDeep = new Error("the bound on recursion was reached");

export class Frames implements FrameMaker<Frame> {
  /** The marks that the step under way has set for good, and those that last only until the next. */
  lasting = 0n;
  passing = 0n;
  /** Those that it has entered. */
  trail: Frame[] = [];
  private readonly known = new Map<Node, Map<string, Frame>>();
  private count = 0;

  constructor(
    private readonly tracking: Tracking,
    /** How many calls of one protocol may be open at once. */
    private readonly bound: number,
  ) {}

  entered(node: Node, names: Names, caller: Frame | undefined): Frame {
    const { once, now } = this.tracking.marksOf(node, !caller);
    this.lasting |= once;
    if (node.kind === "final" && caller) this.passing |= now;
    // Past the bound a run can go deeper for ever, as long as that takes no more threads.
    const maySplit = isSplit(node) && this.tracking.descent === "all" && !interiorOf(node).recurses;
    if (caller?.forgotten && (node.kind === "final" || (isSplit(node) && !maySplit))) throw tooDeep;
    const frame = this.interned(node, `${[...names.values()].join()} ${caller?.id}`, () => ({
      node,
      names,
      caller,
      depth: caller ? caller.depth + 1 : 0,
      recursion: Math.max(caller?.recursion ?? 0, openCalls(node, caller)),
      inside: (caller?.inside ?? 0n) | now,
    }));
    this.trail.push(frame);
    return frame;
  }

  calling(frame: Frame): Frame {
    const { node, caller, inside } = frame;
    if (node.kind !== "call" || !interiorOf(node).recurses) return frame;
    if (!caller?.forgotten && openCalls(node.callee.entry.to, frame) <= this.bound) return frame;
    // A call in a region cannot be forgotten, since an interrupt comes back to it.
    if (this.tracking.descent === "none" || node.region) throw tooDeep;
    const first = caller?.forgotten ? caller : frame;
    return this.interned(first.node, `forgotten ${inside} ${first.caller?.id}`, () => ({
      ...first,
      names: new Map(),
      recursion: Infinity,
      inside,
      forgotten: true,
    }));
  }

  /** A step begins. */
  reset(): void {
    this.lasting = this.passing = 0n;
    this.trail = [];
  }

  private interned(node: Node, key: string, make: () => Omit<Frame, "id">): Frame {
    let known = this.known.get(node);
    if (!known) this.known.set(node, (known = new Map<string, Frame>()));
    let frame = known.get(key);
    if (!frame) known.set(key, (frame = { ...make(), id: this.count++ }));
    return frame;
  }
}

function openCalls({ protocol }: Node, caller: Frame | undefined): number {
  let open = 1;
  for (let call = caller; call; call = call.caller) if (call.node.protocol === protocol) open++;
  return open;
}
