// The timers that start with an arrival.
import type { Event } from "../../src/syntax/tree.js";
import { enteredBy, transitionsOf, type Place } from "./chart.js";
import { interruptsAround } from "./regions.js";
import type { Arrival } from "./semantics.js";

type Entry = Pick<Arrival, "place" | "entered">;

export interface Timer {
  readonly event: Event;
  readonly milliseconds: number;
}

export function timersStarted({ place, entered }: Entry): Timer[] {
  const written =
    place.kind === "dialogue"
      ? place.steps
      : entered.flatMap(transitionsOf).map(({ trigger, events }) => ({ trigger, event: events[0]! }));
  return written.flatMap(({ trigger, event }) =>
    trigger?.kind === "after" ? { event, milliseconds: trigger.duration.milliseconds } : [],
  );
}

/** Those that can fire before they start again. Nobody need know of the others, such as one above a lone call. */
export function timersOf(entry: Entry): Timer[] {
  return timersStarted(entry).filter(({ event }) => canFire(entry.place, event));
}

function canFire(start: Place, timer: Event): boolean {
  const places = new Set([start]);
  for (const place of places) {
    const steps = "steps" in place ? place.steps : [];
    if (steps.some(({ event }) => event === timer)) return true;
    for (const outside of interruptsAround(place)) places.add(outside);
    for (const target of "exits" in place ? place.exits.values() : steps.map((step) => step.target)) {
      const started = timersStarted({ place: target.place, entered: enteredBy(place, target) });
      if (!started.some(({ event }) => event === timer)) places.add(target.place);
    }
  }
  return false;
}
