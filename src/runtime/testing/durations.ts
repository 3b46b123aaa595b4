// The timers and deadlines that a cast can come to wait for.
import type { Duration, Machine } from "../../machine/machine.js";

export function durationsOf(machines: readonly Machine[], withInterrupts = true): Duration[] {
  return machines
    .flatMap(({ views }) => Object.values(views))
    .filter(({ region }) => withInterrupts || !region)
    .flatMap(({ moves = [], each }) => [...moves.map(({ after }) => after), each?.within])
    .filter((duration) => duration !== undefined);
}
