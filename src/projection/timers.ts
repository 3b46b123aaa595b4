// An agent tells its timers apart by what they do, since it may not know which state it is in.
import type { Arrow, Protocol, Timer } from "../joint/model.js";
import { eventKey, printDuration, printEvent } from "../joint/print.js";
import type { Position } from "./position.js";

const names = new WeakMap<Protocol, ReadonlyMap<Timer, string>>();

export function timerName(protocol: Protocol, timer: Timer): string {
  let known = names.get(protocol);
  if (!known) names.set(protocol, (known = nameTimers(protocol)));
  return known.get(timer) ?? "";
}

/** The timers that matter to the agent and that start again as the arrow brings it to the position. */
export function timersStarted(arrow: Arrow, position: Position): Timer[] {
  return arrow.starts.filter((timer) => position.timers?.has(timer));
}

function nameTimers(protocol: Protocol): Map<Timer, string> {
  const alike = new Map<string, Set<Timer>>();
  for (const node of protocol.nodes) {
    for (const { trigger } of node.kind === "choice" ? node.transitions : []) {
      if (trigger?.kind !== "after") continue;
      const key = `${trigger.timer.milliseconds} ${eventKey(trigger.timer.event)}`;
      alike.set(key, (alike.get(key) ?? new Set<Timer>()).add(trigger.timer));
    }
  }
  const named = new Map<Timer, string>();
  for (const timers of alike.values()) {
    const states = new Set([...timers].map(({ state }) => state));
    let text: string | undefined;
    for (const timer of timers) {
      text ??= `${printDuration(timer.milliseconds)}: ${printEvent(timer.event)}`;
      // A child's timer runs alongside an equal one of its parent.
      let depth = 0;
      for (let state = timer.state.parent; state; state = state.parent) if (states.has(state)) depth++;
      named.set(timer, depth === 0 ? text : `${text} (nested ${depth})`);
    }
  }
  return named;
}
