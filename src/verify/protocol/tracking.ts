// What a property needs the model to keep track of. A mark is one bit of a world's history.
import type { Node, Transition } from "../../joint/model.js";
import type { Agents } from "../../joint/run/agents.js";

export interface Tracking {
  /** The agents whose knowledge is in question. */
  readonly viewing: Agents;
  /**
   * Which runs are followed down past the bound on recursion: all that can be if an endless one may refute the
   * property, and otherwise only those that do not split. They say nothing of knowledge.
   */
  readonly descent: "all" | "unsplit" | "none";
  /** All the marks that its messages can set. */
  setBy(transition: Transition): bigint;
  /** The marks of the states that the node is in: those that stay once it is entered, and those that hold while there. */
  marksOf(node: Node, outermost: boolean): { once: bigint; now: bigint };
}
