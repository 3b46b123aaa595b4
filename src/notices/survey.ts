// What is known of a chart before it has any notices.
import type { Analysis } from "../checks/analysis.js";
import type { KeptNames } from "../joint/liveness.js";
import type { Node, Protocol } from "../joint/model.js";
import type { SearchBudget } from "./budget.js";
import { analysisFor } from "./judge.js";
import { mustHear, type MustHear } from "./must-hear.js";
import { walkOrder } from "./order.js";
import { withOwnEvents, type Extended, type OwnEvent } from "./own-events.js";

export interface Survey extends Extended {
  readonly analysis: Analysis;
  readonly ranks: ReadonlyMap<Node, number>;
  readonly mustHear: MustHear;
  /** There are no calls and no dialogues. */
  readonly isPlain: boolean;
}

export function survey(written: Protocol, events: readonly OwnEvent[], budget: SearchBudget): Survey {
  const chart = withOwnEvents(written, events);
  const ranks = walkOrder(chart.root);
  const analysis = analysisFor(chart.root, "heeded", budget, answerers(ranks.keys()));
  const isPlain = [...ranks.keys()].every(({ kind }) => kind === "choice" || kind === "final");
  return { ...chart, analysis, ranks, mustHear: mustHear(analysis.modules), isPlain };
}

/** After a deadline only the `into` groups can be told anything, so they count even where no written event reads them. */
function answerers(nodes: Iterable<Node>): KeptNames {
  const intos = new Map<Protocol, string[]>();
  for (const node of nodes)
    if (node.kind === "each" && node.within !== undefined)
      intos.set(node.protocol, [...new Set([...(intos.get(node.protocol) ?? []), ...node.intos])]);
  return ({ protocol, names }) => intos.get(protocol)?.filter((name) => names.has(name)) ?? [];
}
