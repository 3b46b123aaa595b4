import type * as tree from "../syntax/tree.js";
import type { Event, State, Timer, Trigger } from "./model.js";
import { senderKey } from "./print.js";
import type { Report } from "./report.js";

export function lowerTrigger(trigger: tree.Trigger | undefined, state: State, event: Event): Trigger | undefined {
  if (trigger?.kind !== "after") return trigger;
  return { kind: "after", timer: { milliseconds: trigger.duration.milliseconds, span: trigger.span, state, event } };
}

export function timersOf(triggers: readonly (Trigger | undefined)[]): Timer[] {
  return triggers.flatMap((trigger) => (trigger?.kind === "after" ? [trigger.timer] : []));
}

/** Of two timers that start together and have one sender, the longer could never fire. */
export function reportRivalTimers(timers: readonly Timer[], report: Report): void {
  const bySender = new Map<string, Timer>();
  for (const timer of timers) {
    const first = bySender.get(senderKey(timer.event));
    if (!first) bySender.set(senderKey(timer.event), timer);
    else {
      report.invalid(
        timer.span,
        `\`${timer.event.sender.text}\` has two \`after\` transitions in state \`${timer.state.name}\`.`,
        "The shorter would always win. Remove one, or write the longer in a state around this one.",
        { related: [{ span: first.span, message: "its other timer" }] },
      );
    }
  }
}
