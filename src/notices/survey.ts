// What is known of a chart before it has any notices.
import type { Analysis } from "../checks/analysis.js";
import { bindersOf } from "../joint/graph.js";
import { namesOf, type KeptNames } from "../joint/liveness.js";
import type { Node, Protocol } from "../joint/model.js";
import { lateRolesOf } from "../joint/roles.js";
import type { SearchBudget } from "./budget.js";
import { analysisFor } from "./judge.js";
import { mustHear, type MustHear } from "./must-hear.js";
import { walkOrder } from "./order.js";
import { withOwnEvents, type Extended, type OwnEvent } from "./own-events.js";

/** Each name that is kept can double the seats. */
const MAX_KEPT = 6;

export interface Survey extends Extended {
  readonly analysis: Analysis;
  readonly ranks: ReadonlyMap<Node, number>;
  readonly mustHear: MustHear;
  /** There are no calls, no dialogues and no regions. */
  readonly isPlain: boolean;
}

export function survey(written: Protocol, events: readonly OwnEvent[], budget: SearchBudget): Survey {
  const chart = withOwnEvents(written, events);
  const ranks = walkOrder(chart.root);
  const analysis = analysisFor(chart.root, "heeded", budget, { kept: answerers(ranks.keys()) });
  const isPlain = [...ranks.keys()].every(({ kind, region }) => !region && (kind === "choice" || kind === "final"));
  return { ...chart, analysis, ranks, mustHear: mustHear(analysis.modules), isPlain };
}

/**
 * After a deadline, a group can be told something only through its `into` names and those picked from them. So these
 * count even where no written event reads them. So do late roles, which are roles to the author.
 */
function answerers(nodes: Iterable<Node>): KeptNames {
  const byProtocol = new Map<Protocol, Set<string>>();
  for (const node of nodes) {
    const names = byProtocol.get(node.protocol) ?? new Set<string>();
    byProtocol.set(node.protocol, names);
    if (node.kind === "each" && node.within !== undefined) for (const into of node.intos.toSorted()) names.add(into);
    if (node.kind !== "choice" || names.size === 0) continue;
    const binders = node.transitions.flatMap(({ event }) => bindersOf(event));
    const picked = binders.filter(({ from }) => from && namesOf(from).some((name) => names.has(name)));
    for (const name of picked.map(({ word }) => word.text).sort()) names.add(name);
  }
  return ({ protocol, names }) =>
    [...(byProtocol.get(protocol) ?? [])]
      .slice(0, MAX_KEPT)
      .concat(lateRolesOf(protocol).map(({ name }) => name))
      .filter((name) => names.has(name));
}
