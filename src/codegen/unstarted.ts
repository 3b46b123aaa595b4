// Whether a role's part can end with only notices, and so before its `init` has run. The outcome then has no data.
import type { Machines } from "../projection/machines.js";
import type { Module } from "../projection/position.js";
import { framesOf, type Edge, type Frame, type View } from "../projection/view.js";
import { certainlyEnabled } from "../reachability/sizes.js";
import { messageOf } from "./history.js";

/** It may say yes where guards or the sizes of groups rule that out. */
export function canEndUnstarted(root: Module, machines: Machines): boolean {
  const views = new Set<View>();
  const frames = new Set<Frame>();
  const reach = (view: View | undefined): unknown => view && !startsCode(view) && views.add(view);
  const follow = (edge: Edge): void => {
    if (messageOf(edge)) return;
    for (const frame of framesOf(edge.push)) frames.add(frame);
    reach(edge.to);
  };
  for (const edge of machines.projection.automaton(root).joins?.values() ?? []) follow(edge);
  // A call that is found later may return from a view that was found earlier.
  for (let known = -1; known < frames.size;) {
    known = frames.size;
    for (const { interrupts } of frames) for (const edge of interrupts.values()) follow(edge);
    for (const { module, edges, action, exit } of views) {
      if (exit ? module === root : edges.size === 0 && !action) return true;
      for (const edge of edges.values()) follow(edge);
      if (exit) for (const { callee, returns } of frames) if (callee === module) reach(returns.get(exit));
      if (action?.kind === "enter") frames.add(action.frame);
      if (action?.kind === "enter" || action?.kind === "each") reach(action.to);
      else if (action?.kind === "parallel") for (const to of action.to.values()) reach(to);
      else if (action?.kind === "send")
        for (const { transition, to } of action.moves) if (transition.event.acts.length === 0) reach(to);
    }
  }
  return views.size > 0 && machines.droppable(root);
}

/** Whether a handler is sure to be asked as soon as the agent is there. */
function startsCode({ action }: View): boolean {
  if (action?.kind !== "send") return false;
  return action.moves.some(
    ({ transition: { trigger, event }, steps }) =>
      !trigger && event.acts.length > 0 && steps.every(({ transition }) => transition && certainlyEnabled(transition)),
  );
}
