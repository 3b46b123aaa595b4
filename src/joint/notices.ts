// The notices of completed protocols by their places in the text, as `inspect`, diagrams and the editor show them.
import type { Span } from "../diagnostics/source.js";
import { ordinaryArrowsOf, transitionsOf } from "./graph.js";
import type { Node, Notice, Protocol } from "./model.js";
import { withCallees } from "./properties.js";

/** A finding that notices can mend. */
export type Reason = NonNullable<Notice["because"]>;

export interface ListedNotice {
  readonly from: string;
  readonly to: string;
  /** The event that carries it. For a notice of its own, the event that it follows, or the name of the state that it is next to. */
  readonly span: Span;
  /** Where a notice of its own stands, next to that state. */
  readonly side: "before" | "after" | "before and after" | undefined;
  readonly because: Reason;
}

/** Where the copies of one transition differ, the earliest of their reasons is given. */
const reasons: readonly Reason[] = ["blind", "race", "hidden-choice", "left-waiting", "ambiguous-call"];

const lessons: Record<Reason, string> = {
  blind: "when it may act",
  race: "that another agent has sent first",
  "hidden-choice": "which way the run has gone",
  "left-waiting": "whether to go on waiting",
  "ambiguous-call": "which call the run is in",
};

/** Those of the protocols and all that they call: one for each place and recipient, file by file in the order written. */
export function listNotices(roots: readonly Protocol[]): ListedNotice[] {
  const protocols = withCallees(roots);
  const sources = [...new Set(protocols.map(({ declaration }) => declaration.span.source))];
  const entrances = new Set(protocols.flatMap(entrancesOf));
  for (const { event, to } of transitionsOf(protocols))
    if (event.acts.length > 0 && to.span === event.span) entrances.delete(to);
  const listed = new Map<string, ListedNotice>();
  for (const transition of transitionsOf(protocols)) {
    const { span, sender, acts } = transition.event;
    const side =
      acts.length > 0 ? undefined : transition.from.owner || entrances.has(transition.from) ? "before" : "after";
    for (const { to, because } of transition.notices) {
      if (!because) continue;
      const key = `${sources.indexOf(span.source)} ${span.start} ${sender.text} ${to}`;
      const notice: ListedNotice = { from: sender.text, to, span, side, because };
      listed.set(key, merged(listed.get(key) ?? notice, notice));
    }
  }
  return [...listed.values()].sort(
    (a, b) =>
      sources.indexOf(a.span.source) - sources.indexOf(b.span.source) ||
      a.span.start - b.span.start ||
      Number(a.side === "after") - Number(b.side === "after") ||
      (a.to < b.to ? -1 : Number(a.to > b.to)),
  );
}

/** The nodes that a run comes to from another state. A notice after a call is reached from the call's state alone. */
function entrancesOf({ entry, nodes }: Protocol): Node[] {
  const arrows = nodes.flatMap((node) => ordinaryArrowsOf(node).filter(({ to }) => to.state !== node.state));
  return [entry, ...arrows].map(({ to }) => to);
}

function merged(one: ListedNotice, other: ListedNotice): ListedNotice {
  const { because } = reasons.indexOf(other.because) < reasons.indexOf(one.because) ? other : one;
  return { ...one, side: one.side === other.side ? one.side : "before and after", because };
}

/** To stand next to its place, where the sender of an event is written already. */
export function printNotice({ from, to, side }: ListedNotice): string {
  return side ? `${side}: ${from} notice to ${to}` : `+ notice to ${to}`;
}

export function printReason({ to, because }: Pick<ListedNotice, "to" | "because">): string {
  return `so that ${to} knows ${lessons[because]}`;
}
