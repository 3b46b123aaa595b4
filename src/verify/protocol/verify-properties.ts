// Checks a file's properties, within bounds that widen for as long as the model stays small.
import type { Diagnostic } from "../../diagnostics/diagnostic.js";
import type { Joint, Protocol } from "../../joint/model.js";
import type { Projection } from "../../projection/projection.js";
import type { Property } from "../../syntax/tree.js";
import { StateBudget, TooManyStates } from "../explicit/graph.js";
import type { Outcome, Verdict } from "../outcome.js";
import { asExhausted, Watch, type WatchOptions } from "../watch.js";
import { checkWithin, type Answer, type Stage } from "./bounded-check.js";
import { membersToCover } from "./cast.js";
import { Sights } from "./sights.js";

/** A bound that is set is met in full. The others widen while that is cheap. */
export interface Bounds {
  /** How many members each group may have beyond its least. */
  readonly extraMembers?: number | undefined;
  /** How many calls of one protocol may be open at once. */
  readonly recursion?: number | undefined;
  /** How large the model of one property may be. */
  readonly states?: number | undefined;
}

export interface PropertyOptions extends WatchOptions {
  readonly bounds?: Bounds | undefined;
}

const DEFAULT_STATES = 1_000_000;
/** What widening may spend. It counts states and not time, so that a verdict is the same on every machine. */
const WIDENING_STATES = 30_000;
const EXTRA_MEMBERS = 2;
const RECURSION = 4;

export function verifyProperties(joint: Joint, projection: Projection, options: PropertyOptions): Outcome {
  const sights = new Sights(projection);
  const watch = new Watch(options);
  const verdicts: Verdict[] = [];
  const diagnostics: Diagnostic[] = [];
  let largest = 0;
  for (const protocol of joint.own)
    for (const property of protocol.declaration.properties) {
      const [name, { span }] = [`${protocol.name}.${property.name.text}`, property.formula];
      watch.stage = `checking \`${property.name.text}\``;
      try {
        const answer = widest(protocol, property, sights, options.bounds ?? {}, watch);
        const runs = answer.runs();
        largest = Math.max(largest, answer.states);
        verdicts.push({
          name,
          span,
          runs,
          result: answer.value === false ? "false" : "true",
          ...noteOn(protocol, answer),
        });
        if (answer.value !== false) continue;
        const help = "Change the protocol or the property. A message is sent first, and arrives later.";
        diagnostics.push({
          code: "property-failed",
          span,
          runs,
          help,
          message: `The property \`${property.name.text}\` is false.`,
        });
      } catch (error) {
        const { message, help } = asExhausted(error);
        verdicts.push({ name, span, runs: [], result: "unknown" });
        diagnostics.push({
          code: "limit",
          span,
          message: `Stopped while ${watch.stage}: ${message}.`,
          help,
        });
      }
    }
  return { reachableStates: BigInt(largest), verdicts, diagnostics };
}

/** Members and recursion widen in turn. A failure within any bounds is real, so it ends the search. */
function widest(protocol: Protocol, property: Property, sights: Sights, bounds: Bounds, watch: Watch): Answer {
  const limit = bounds.states ?? DEFAULT_STATES;
  const hasGroups = protocol.roles.some(({ size }) => size !== undefined);
  const mostMembers = hasGroups ? (bounds.extraMembers ?? Math.max(EXTRA_MEMBERS, membersToCover(protocol))) : 0;
  const first = { extraMembers: bounds.extraMembers === undefined ? 0 : mostMembers, recursion: bounds.recursion ?? 1 };
  const opening = new StateBudget(limit, watch);
  let answer = checkWithin(protocol, property, first, sights, opening);
  const allowed = Math.min(limit, WIDENING_STATES);
  const budget = new StateBudget(allowed, watch);
  const growth = { recursion: 1, extraMembers: 1 };
  for (let cost = opening.spent; answer.value !== false;) {
    const { extraMembers, recursion, cut } = answer;
    // A step that has once multiplied the cost is expected to do so again.
    const fits = (bound: keyof Stage): boolean => budget.spent + cost * growth[bound] <= allowed;
    const deeper = cut && recursion < (bounds.recursion ?? RECURSION) && fits("recursion");
    const wider = extraMembers < mostMembers && fits("extraMembers");
    if (!deeper && !wider) break;
    const bound = deeper && (!wider || recursion <= extraMembers + 1) ? "recursion" : "extraMembers";
    const before = budget.spent;
    try {
      answer = checkWithin(protocol, property, { extraMembers, recursion, [bound]: answer[bound] + 1 }, sights, budget);
    } catch (error) {
      if (error instanceof TooManyStates) break;
      throw error;
    }
    growth[bound] = (budget.spent - before) / cost;
    cost = budget.spent - before;
  }
  return answer;
}

function noteOn({ roles }: Protocol, { value, extraMembers, recursion, cut }: Answer): { note?: string } {
  const sizes = roles.flatMap(({ name, size }) =>
    size === undefined ? [] : [`${extraMembers > 0 ? `${size} to ${size + extraMembers}` : size} ${name}`],
  );
  const bounds = [...sizes, ...(cut ? [`recursion to depth ${recursion}`] : [])].join(" and ");
  if (value === false || bounds === "") return {};
  return { note: `${value ? "checked" : "not refuted"} with ${bounds}` };
}
