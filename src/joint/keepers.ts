// Declares the regions of a protocol, and settles who keeps each.
import type * as tree from "../syntax/tree.js";
import type { Writable } from "./draft.js";
import type { Region, State } from "./model.js";
import { printList } from "./print.js";
import type { Report } from "./report.js";
import { printSet } from "./sets.js";

/** The innermost region around each state that is in one, or is one. `states` has parents before their children. */
export function declareRegions(states: readonly State[], report: Report): Map<State | undefined, Writable<Region>> {
  const regions = new Map<State | undefined, Writable<Region>>();
  let count = 0;
  for (const state of states) {
    const parent = regions.get(state.parent);
    const keeper = keeperOf(state.declaration, report);
    const region = keeper ? { state, parent, keeper, number: ++count } : parent;
    if (region) regions.set(state, region);
  }
  return regions;
}

/** Undefined if the state is no region. */
function keeperOf(state: tree.State, report: Report): tree.Word | undefined {
  const { name, keeper: named, body } = state;
  const interrupts = body.kind === "choice" ? body.interrupts : [];
  const openings = interrupts.flatMap(({ trigger, events: [event] }) => (event ? [{ trigger, ...event }] : []));
  const keeper = named ?? openings.find(({ anyOf }) => !anyOf)?.sender ?? openings[0]?.sender;
  if (!keeper) return undefined;
  if (openings.length === 0) {
    reportIdleKeeper(state, keeper, report);
    return undefined;
  }

  for (const { sender, anyOf, span } of openings) {
    if (!anyOf) continue;
    report.invalid(
      { ...span, end: anyOf.span.end },
      "An interrupt cannot begin with `any`: its sender is one agent, who is known when the region is entered.",
      `Pick the agent that may interrupt before \`${name.text}\`, with \`one ${sender.text} in ${printSet(anyOf)}\`. Or let the members send in ordinary transitions.`,
    );
  }
  const senders = [...new Set(openings.flatMap(({ sender, anyOf }) => (anyOf ? [] : sender.text)))];
  const failures = openings.filter(({ trigger, anyOf }) => trigger?.kind === "failed" && !anyOf);
  if (!named && senders.length > 1) {
    const likely = (failures[0] ?? openings.find(({ trigger }) => trigger))?.sender.text;
    const { source, end } = (state.among ?? name).span;
    const text = ` with ${likely}`;
    report.invalid(
      name.span,
      `${printList(senders)} can interrupt \`${name.text}\`, so it must name its keeper.`,
      "Write `with` and a name before the `{`. The keeper settles which interrupt wins: it sends every event that enters or leaves the state, or is its only recipient.",
      likely ? { fix: { title: `Add \`with ${likely}\``, span: { source, start: end, end }, text } } : {},
    );
    return keeper;
  }
  for (const { sender } of failures) {
    if (sender.text === keeper.text) continue;
    report.invalid(
      sender.span,
      `Only the keeper of \`${name.text}\`, \`${keeper.text}\`, learns of a failure, so \`${sender.text}\` cannot send this.`,
      `Let \`${keeper.text}\` send the first event, and go on with \`then ${sender.text} …\`.`,
      { related: [{ span: keeper.span, message: "the keeper" }] },
    );
  }
  return keeper;
}

function reportIdleKeeper({ name, body }: tree.State, keeper: tree.Word, report: Report): void {
  const help =
    keeper.text === "notices"
      ? "`with notices` holds for a whole protocol, and stands after its roles."
      : body.kind === "choice"
        ? `Remove \`with ${keeper.text}\`, or write \`interrupt\` before a transition of this state.`
        : `Remove \`with ${keeper.text}\`, or move it to a state around this one that has an \`interrupt\`.`;
  report.invalid(keeper.span, `\`${name.text}\` has no interrupt, so it needs no keeper.`, help);
}
