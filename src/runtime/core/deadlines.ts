// All of a conversation's timers, of which the host is given only the next.
import { retime, type StepContext } from "./effects.js";
import { endPause } from "./floor.js";
import { idleDeadline, overdue, passIdleAt } from "./lifecycle.js";
import { fireTimer } from "./prompts.js";
import { dropLate } from "./split.js";
import type { State } from "./state.js";

/** With more threads, finding the exact next deadline at every step would cost more than waking too early. */
const FEW_THREADS = 16;

function nextDeadline(state: State): number {
  const { overdueAt = Infinity, threads, phase } = state;
  let next = Math.min(idleDeadline(state), overdueAt);
  if (phase !== "open") return next;
  for (const thread of threads) {
    if (!thread) continue;
    const { timers, split, floor } = thread;
    for (const { at } of timers) next = Math.min(next, at);
    next = Math.min(next, split?.deadline ?? next, (floor.held ? floor.pausedUntil : undefined) ?? next);
  }
  return next;
}

/** Tells the host of the next deadline, if that has changed in this step. */
export function reschedule({ state, effects, retimed }: StepContext): void {
  if (retimed === undefined) return;
  const { threads, wakeAt, phase } = state;
  while (threads.length > FEW_THREADS && !threads.at(-1)) threads.pop();
  const exact = threads.length <= FEW_THREADS || wakeAt === undefined || phase !== "open";
  const next = exact ? nextDeadline(state) : Math.min(wakeAt, retimed);
  const time = next === Infinity ? undefined : next;
  if (time !== wakeAt) effects.wakeAt((state.wakeAt = time));
}

/** Fires what is due. Whatever ends threads waits until the timers before it have had their step. */
export function passDeadline(cx: StepContext): void {
  const { state, now } = cx;
  const time = nextDeadline(state);
  state.wakeAt = undefined;
  retime(cx);
  if (time > now) return;
  if (state.overdueAt === time) return overdue(cx);
  if (idleDeadline(state) === time) return passIdleAt(cx);
  let until = now;
  for (const thread of state.threads) {
    if (thread?.split?.deadline === time) dropLate(cx, thread.split);
    until = Math.min(until, thread?.split?.deadline ?? until);
  }
  for (const thread of state.threads) {
    if (!thread) continue;
    const { timers, floor } = thread;
    if (floor.held && (floor.pausedUntil ?? Infinity) <= until) endPause(cx, thread, floor);
    for (const { move, at } of timers.toSorted((a, b) => a.at - b.at)) if (at <= until) fireTimer(cx, thread, move);
  }
}
