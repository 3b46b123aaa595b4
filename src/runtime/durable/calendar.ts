import type { Clock } from "../clock.js";

/** The same clock, but that it counts from 1970 and so means the same to the next process. It never jumps. */
export function calendarOf(clock: Clock): Clock {
  const origin = clock.origin ?? Date.now() - clock.now();
  return {
    now: () => origin + clock.now(),
    after: (delay, task, routine) => clock.after(delay, task, routine),
    soon: (task) => clock.soon(task),
    ...(clock.origin !== undefined && { origin: 0 }),
    hold: clock.hold?.bind(clock),
  };
}
