// Runs every rule on a joint specification, but for the search for forced loops.
import { isError, type Diagnostic } from "../diagnostics/diagnostic.js";
import { LimitError } from "../diagnostics/limit-error.js";
import { encloses } from "../diagnostics/source.js";
import type { Joint, Protocol } from "../joint/model.js";
import { withCallees } from "../joint/properties.js";
import { withGuards } from "../reachability/guards.js";
import { analysisOf, type Analysis } from "./analysis.js";
import { bypassedKeeper } from "./bypassed-keeper.js";
import { deadEnd } from "./dead-end.js";
import { deadTransition } from "./dead-transition.js";
import { emptyLoop } from "./empty-loop.js";
import { falseEndless } from "./false-endless.js";
import { nestedRegions } from "./nested-regions.js";
import { noExit } from "./no-exit.js";
import { nondeterministic } from "./nondeterministic.js";
import { outsider } from "./outsider.js";
import { overlap } from "./overlap.js";
import { checkSight } from "./sight.js";
import { tooFew } from "./too-few.js";
import { unhandledExit } from "./unhandled-exit.js";
import { unreachableState } from "./unreachable-state.js";

export interface Checked {
  readonly diagnostics: readonly Diagnostic[];
  /** Undefined if a limit was passed. */
  readonly analysis: Analysis | undefined;
}

/** `structure` leaves out the rules about what agents can see. */
type Extent = "all" | "structure";

const rules = [
  nondeterministic,
  unreachableState,
  deadTransition,
  deadEnd,
  noExit,
  falseEndless,
  emptyLoop,
  unhandledExit,
  tooFew,
  overlap,
  outsider,
  nestedRegions,
  bypassedKeeper,
];

/**
 * Heeding guards narrows an agent's views, and with them its handlers' names and types. So guards are first taken to be
 * free, and a protocol that passes that way keeps the machines that programs were written against.
 */
export function check(joint: Joint, extent: Extent = "all"): Checked {
  const free = checkWith(joint, new Set(), extent);
  const guarded = free.analysis && guardedNear(free.diagnostics.filter(isError), joint);
  return guarded?.size ? checkWith(joint, guarded, extent) : free;
}

/** The protocols with guards or picks that can be in one conversation with an error. */
function guardedNear(errors: readonly Diagnostic[], { protocols }: Joint): Set<Protocol> {
  if (errors.length === 0) return new Set();
  const guarded = withGuards(protocols);
  if (guarded.size === 0) return guarded;
  const faulty = new Set(
    protocols.filter(({ declaration }) => errors.some(({ span }) => encloses(declaration.span, span))),
  );
  const near = protocols.map((root) => withCallees([root])).filter((called) => called.some((one) => faulty.has(one)));
  return new Set(near.flat().filter((protocol) => guarded.has(protocol)));
}

function checkWith(joint: Joint, guarded: ReadonlySet<Protocol>, extent: Extent): Checked {
  const diagnostics: Diagnostic[] = [];
  try {
    const analysis = analysisOf(joint, guarded);
    for (const rule of rules) for (const diagnostic of rule(analysis)) diagnostics.push(diagnostic);
    const projection = extent === "all" ? checkSight(analysis, diagnostics) : undefined;
    return { diagnostics, analysis: { ...analysis, projection } };
  } catch (error) {
    if (!(error instanceof LimitError)) throw error;
    return { diagnostics: [...diagnostics, error.diagnostic], analysis: undefined };
  }
}
