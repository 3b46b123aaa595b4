// Asks the checker about a chart, without wording what it finds.
import { analysisOf, type Analysis, type ForNotices } from "../checks/analysis.js";
import { blind } from "../checks/blind.js";
import { blindInterrupter } from "../checks/blind-interrupter.js";
import { race } from "../checks/race.js";
import { bypassesIn } from "../checks/region-borders.js";
import { LimitError } from "../diagnostics/limit-error.js";
import type { Protocol } from "../joint/model.js";
import type { Reason } from "../joint/notices.js";
import { withCallees } from "../joint/properties.js";
import { hasRegions } from "../joint/regions.js";
import { BASE_BUDGET } from "../projection/budget.js";
import type { Module } from "../projection/position.js";
import { conflictsOf } from "../projection/projection.js";
import type { Conflict } from "../projection/view.js";
import { withGuards } from "../reachability/guards.js";
import type { SearchBudget } from "./budget.js";
import { compareText } from "./order.js";

/** What the checker's visits cost, in those of a `RoleGraph`. */
const WORK_PER_POSITION = 1500;
const WORK_PER_VISIT = 60;

const reasons: Record<Conflict["kind"], Reason> = {
  stack: "ambiguous-call",
  depth: "ambiguous-call",
  offer: "hidden-choice",
  timer: "hidden-choice",
  region: "hidden-choice",
  endless: "hidden-choice",
  waiting: "left-waiting",
};

export function analysisFor(
  root: Protocol,
  guards: "free" | "heeded",
  budget: SearchBudget,
  forNotices?: ForNotices,
): Analysis {
  const protocols = withCallees([root]);
  const joint = { source: root.declaration.span.source, own: [root], protocols };
  const analysis = analysisOf(joint, guards === "heeded" ? withGuards(protocols) : new Set(), forNotices);
  for (const { positions } of analysis.modules) budget.spend(WORK_PER_POSITION * positions.length);
  return analysis;
}

/** A fault that the checker finds, and the role that has it. */
export interface Refusal {
  readonly reason: Reason;
  readonly module: Module | undefined;
}

/** An event whose notices settle a race before a region may carry them only while the keeper's own event follows it. */
function bypassesByNotices(analysis: Analysis): Refusal[] {
  const bypasses = hasRegions(analysis.joint.protocols) ? bypassesIn(analysis) : [];
  const caused = bypasses.filter((bypass) => bypass.kind === "shared" && bypass.transition.notices.length > 0);
  return caused.map(() => ({ reason: "race", module: undefined }));
}

/** The more basic first. A projection that passes its limit counts as a choice that is hidden. */
export function refusalsIn(analysis: Analysis, budget: SearchBudget): Refusal[] {
  const found = [
    ...Array.from(blind(analysis), ({ module }): Refusal => ({ reason: "blind", module })),
    ...Array.from(blindInterrupter(analysis), ({ module }): Refusal => ({ reason: "blind", module })),
    ...Array.from(race(analysis), ({ module }): Refusal => ({ reason: "race", module })),
    ...bypassesByNotices(analysis),
  ];
  let projection: ReturnType<typeof conflictsOf>;
  try {
    projection = conflictsOf(analysis.modules);
  } catch (error) {
    if (!(error instanceof LimitError)) throw error;
    budget.spend(WORK_PER_VISIT * BASE_BUDGET);
    return [...found, { reason: "hidden-choice", module: undefined }];
  }
  budget.spend(WORK_PER_VISIT * projection.work);
  const conflicts = projection.conflicts.map(({ kind, module }) => ({ reason: reasons[kind], module }));
  return [...found, ...conflicts.sort((a, b) => compareText(a.reason, b.reason))];
}
