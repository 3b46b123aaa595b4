// The steps that an agent must see, or be `blind` or lose a `race` unawares. These need no views.
import { entrancesOf } from "../checks/blind-interrupter.js";
import { sendsOf } from "../projection/offers.js";
import { mayInterrupt } from "../projection/own-regions.js";
import { entryOf, Heard, type Module, type Position, type Step } from "../projection/position.js";
import { timersStarted } from "../projection/timers.js";
import { hasDeadline } from "../joint/graph.js";
import type { Node } from "../joint/model.js";

export interface MustHear {
  /** The events that the agent does not see, and why it must. */
  readonly events: ReadonlyMap<Step, "blind" | "race">;
  /** The ways out of calls and dialogues that it must hear of, which no written event can tell it. */
  readonly exits: readonly Step[];
  /** The dialogues and parallel calls in which it may send first, though the hub did not send the event before. */
  readonly unled: ReadonlySet<Node>;
  /** The dialogues with a deadline that it must know have begun, though it may not be in the event before. */
  readonly timed: ReadonlySet<Node>;
}

export function mustHear(modules: readonly Module[]): MustHear {
  const events = new Map<Step, "blind" | "race">();
  const exits: Step[] = [];
  const unled = new Set<Node>();
  const timed = new Set<Node>();
  const positions = modules.flatMap((module) => module.positions.filter(({ dropped }) => !dropped));
  const ledBadly = new Set(
    positions.flatMap(({ leads, heard, node }) => (leads && heard & ~Heard.ownEvent ? node : [])),
  );

  /** Where the agent must have been in the event before. */
  const waiting = new Set<Position>();
  const arrival = (step: Step): void => {
    if (step.kind === "silent") events.set(step, "blind");
    else if (step.transition) return;
    else if (step.from.pending) waiting.add(step.from);
    else if (step.kind === "skip") exits.push(step);
    else if (step.kind === "return" && step.via) waiting.add(step.via);
    else if (step.kind === "dialogue" && !step.from.leads && ledBadly.has(step.from.node)) unled.add(step.from.node);
    else if (step.kind === "dialogue") {
      const { node, leads, heard } = step.from;
      waiting.add(step.from);
      if (!leads && hasDeadline(node) && heard & Heard.nothing) timed.add(node);
    }
  };
  const entry = ({ callers }: Module): void => {
    for (const caller of callers) if (!caller.dropped) waiting.add(caller);
  };

  for (const position of positions) {
    const { module, steps, sources, leads } = position;
    const sends = position.acts && sendsOf(position).length > 0;
    if (sends || leads) waiting.add(position);
    for (const step of sends ? steps : [])
      if (step.kind === "silent" && !step.interrupt && !events.has(step)) events.set(step, "race");
    if (!position.timers) continue;
    for (const step of sources) if (timersStarted(step.arrow, position).length > 0) arrival(step);
    if (position === entryOf(module) && timersStarted(module.protocol.entry, position).length > 0) entry(module);
  }
  for (const { position, region, step } of entrancesOf({ modules })) {
    if (!mayInterrupt(position, region)) continue;
    if (step) arrival(step);
    else entry(position.module);
  }
  for (const position of waiting) {
    position.sources.forEach(arrival);
    if (position === entryOf(position.module)) entry(position.module);
  }
  return { events, exits, unled, timed };
}
