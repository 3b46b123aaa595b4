// The kernel of a view: where the last event that the agent saw can have led.
import type { Timer } from "../joint/model.js";
import type { Crossing } from "../joint/regions.js";
import { offerKey } from "./offers.js";
import { crossingAtEntry, crossingKey, NO_CROSSING, ownCrossing } from "./own-regions.js";
import { entryOf, type Module, type Position, type Step } from "./position.js";
import { timerName, timersStarted } from "./timers.js";
import type { Conflict, Item } from "./view.js";

export function itemsAfter(steps: Iterable<Step>): Item[] {
  const items: Item[] = [];
  for (const step of steps) settle(step.to, timersStarted(step.arrow, step.to), ownCrossing(step), step, items);
  return items;
}

export function itemsAtEntry(module: Module): Item[] {
  const entry = entryOf(module);
  return settle(entry, timersStarted(module.protocol.entry, entry), crossingAtEntry(module), undefined, []);
}

/** For a position that no step of its module leads the agent to. */
export function itemAt(position: Position): Item {
  return { position, starts: [], crossing: NO_CROSSING, step: undefined };
}

/** A member is in its dialogue as soon as the run reaches the `each`, and may send first there. */
function settle(
  position: Position,
  starts: readonly Timer[],
  crossing: Crossing,
  step: Step | undefined,
  items: Item[],
): Item[] {
  if (position.dropped) return items;
  const inward = position.leads ? [] : position.steps.filter(({ kind }) => kind === "dialogue");
  if (inward.length === 0) items.push({ position, starts, crossing, step });
  for (const { to, arrow } of inward) settle(to, [...starts, ...timersStarted(arrow, to)], crossing, step, items);
  return items;
}

export function startsOf({ position, starts }: Item): string[] {
  return starts.map((timer) => timerName(position.node.protocol, timer)).sort();
}

/** The items without repeats, in a fixed order, and a key for the set. */
export function normalise(items: readonly Item[]): { kernel: readonly Item[]; key: string } {
  const keyOf = (item: Item): string =>
    `${item.position.id}${crossingKey(item.crossing)}${item.starts.length > 0 ? startsOf(item).join() : ""}`;
  const [only] = items;
  if (only && items.length === 1) return { kernel: items, key: keyOf(only) };
  const distinct = new Map(items.toReversed().map((item) => [keyOf(item), item]));
  return {
    kernel: [...distinct.values()].sort((a, b) => a.position.node.index - b.position.node.index),
    key: [...distinct.keys()].sort().join(";"),
  };
}

/** Whether the agent must act on arrival, or know that one of its regions has begun or ended. */
export function hasDuty({ position, crossing }: Item): boolean {
  return position.acts || crossingKey(crossing) !== "";
}

/** Two items after which the agent would have to do different things. */
export function disagreement(module: Module, kernel: readonly Item[]): Conflict | undefined {
  if (kernel.length < 2) return undefined;
  const first = kernel.find(({ position }) => position.acts) ?? kernel[0];
  if (!first) return undefined;
  const offer = offerKey(first.position);
  const other = kernel.find(({ position }) => offerKey(position) !== offer);
  if (other) return { module, kind: "offer", first, second: other };
  const crosses = kernel.find(({ crossing }) => crossingKey(crossing) !== "");
  const differs = crosses && kernel.find(({ crossing }) => crossingKey(crossing) !== crossingKey(crosses.crossing));
  if (crosses && differs) return { module, kind: "region", first: crosses, second: differs };
  const starts = startsOf(first).join();
  const second = kernel.find((item) => startsOf(item).join() !== starts);
  return second && { module, kind: "timer", first, second };
}
