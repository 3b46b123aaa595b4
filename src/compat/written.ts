// A completed chart as its author wrote it: without the notices that the compiler has added, and without durations.
import type { Span } from "../diagnostics/source.js";
import { arrowsOf } from "../joint/graph.js";
import type { Arrow, Node, Protocol, Transition } from "../joint/model.js";
import { printEvent, printTransition } from "../joint/print.js";
import { untimedKey } from "../projection/offers.js";

export interface WrittenArrow extends Arrow {
  /** The events on the way that only carry notices. */
  readonly passed: readonly Transition[];
}

export function pastNotices(arrow: Arrow): WrittenArrow {
  const [only] = arrow.to.kind === "choice" ? arrow.to.transitions : [];
  if (only?.event.acts.length !== 0) return { to: arrow.to, starts: arrow.starts, renews: arrow.renews, passed: [] };
  const { to, starts, renews = arrow.renews, passed } = pastNotices(only);
  return { to, starts: [...arrow.starts, ...starts], renews, passed: [only, ...passed] };
}

/** The nodes that a fingerprint covers: all that an arrow leads to, whether or not a run gets there. */
export function nodesOf({ entry }: Protocol): Set<Node> {
  const nodes = new Set([pastNotices(entry).to]);
  for (const node of nodes) for (const arrow of arrowsOf(node)) nodes.add(pastNotices(arrow).to);
  return nodes;
}

/** On one line. */
export function textOf({ source, start, end }: Span): string {
  return source.text.slice(start, end).replace(/\s+/g, " ");
}

/** As in the outline, but for notices. */
export function transitionKey(transition: Transition): string {
  return untimedKey({ ...transition, notices: [] });
}

export function printUntimed(transition: Transition): string {
  const { from, trigger, event } = transition;
  if (trigger?.kind !== "after") return printTransition(transition);
  return `${from.interrupts ? "interrupt " : ""}after: ${printEvent(event)}`;
}

export function spanOf({ trigger, event }: Transition): Span {
  const start = trigger?.kind === "after" ? trigger.timer.span.start : trigger?.span.start;
  return { ...event.span, start: start ?? event.span.start };
}
