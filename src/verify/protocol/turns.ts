// Where the order of concurrent steps cannot matter to a property, one order stands for all.
import { bindersOf, hasDeadline } from "../../joint/graph.js";
import type { Node } from "../../joint/model.js";
import { isSplit, type Split } from "../../joint/run/stepper.js";
import { interiorOf } from "./interior.js";
import type { Tracking } from "./tracking.js";
import { hasEnded, type Thread } from "./threads.js";

/** Stands for a step that changes what a property reads, whatever marks are set. */
const ALWAYS = -1n;

export class Turns {
  /** The marks that must be set already for the node's one step, or all that a split does, to go unnoticed. */
  private readonly noticed = new Map<Node, bigint>();

  constructor(
    private readonly tracking: Tracking,
    private readonly isLinear: boolean,
  ) {}

  /** The one thread of a split that need move next, if there is one. */
  next(
    { frame: { node, names }, threads }: Thread,
    marks: bigint,
    isFree: (index: number) => boolean,
  ): number | undefined {
    // A thread that could go on for ever would keep the others from their turn.
    if (!isSplit(node) || threads.length < 2 || !interiorOf(node).isFinite) return undefined;
    const { viewing } = this.tracking;
    if (viewing !== 0n && threads.some(({ members }) => ((members | (names.get(node.hub) ?? 0n)) & viewing) !== 0n))
      return undefined;
    const isUnnoticed = (at: Node): boolean => (this.marksOf(at) & ~marks) === 0n;
    const inOrder = isUnnoticed(node);
    const index = threads.findIndex(
      (thread, at) =>
        (inOrder ? !hasEnded(thread) : thread.frame.node.kind === "choice" && isUnnoticed(thread.frame.node)) &&
        isFree(at),
    );
    return index < 0 ? undefined : index;
  }

  private marksOf(node: Node): bigint {
    let marks = this.noticed.get(node);
    if (marks === undefined) this.noticed.set(node, (marks = isSplit(node) ? this.ofSplit(node) : this.ofStep(node)));
    return marks;
  }

  /** Only a step that leaves no choice, and does not end its thread, can be taken ahead of all others. */
  private ofStep(node: Node): bigint {
    const [transition, other] = node.kind === "choice" ? node.transitions : [];
    if (!transition || other || transition.to.kind !== "choice" || bindersOf(transition.event).length > 0)
      return ALWAYS;
    const { tracking } = this;
    if (node.owner) return tracking.setBy(transition);
    const [before, after] = [tracking.marksOf(node, false), tracking.marksOf(transition.to, false)];
    return before.now === after.now ? tracking.setBy(transition) | after.once : ALWAYS;
  }

  /** Threads can run one after the other, unless a deadline can part them or a property asks who has chosen yet. */
  private ofSplit(split: Split): bigint {
    const steers =
      split.kind === "each" ? split.intos.length > 0 : new Set(split.lines.map(({ arrow }) => arrow.to)).size > 1;
    if (hasDeadline(split) || (steers && !this.isLinear)) return ALWAYS;
    let marks = 0n;
    for (const node of interiorOf(split).nodes) {
      if (node.kind === "choice") for (const transition of node.transitions) marks |= this.tracking.setBy(transition);
      if (node.owner === split) continue;
      const { once, now } = this.tracking.marksOf(node, false);
      marks |= now === 0n ? once : ALWAYS;
    }
    return marks;
  }
}
