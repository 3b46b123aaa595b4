// Checks a file's properties, and words the results.
import type { Diagnostic } from "../../diagnostics/diagnostic.js";
import type { Joint, Protocol } from "../../joint/model.js";
import { withCallees } from "../../joint/properties.js";
import type { Projection } from "../../projection/projection.js";
import type { Property } from "../../syntax/tree.js";
import type { Outcome, Verdict } from "../outcome.js";
import { asExhausted, Watch, type Exhausted, type WatchOptions } from "../watch.js";
import { BoundedCheck } from "./bounded-check.js";
import { Coverage } from "./coverage.js";
import { uses } from "./formula-shape.js";
import { printBounds, Search, type Bounds, type Result } from "./search.js";
import { Sights } from "./sights.js";
import { leadsToNotices, judgedVariants, type Variants } from "./variants.js";

export type { Bounds };

export interface PropertyOptions extends WatchOptions {
  readonly bounds?: Bounds | undefined;
}

export function verifyProperties(joint: Joint, projection: Projection, options: PropertyOptions): Outcome {
  const sights = new Sights(projection);
  const watch = new Watch(options);
  const verdicts: Verdict[] = [];
  const diagnostics: Diagnostic[] = [];
  let largest = 0;
  const coverages = new Map<Protocol, Coverage>();
  const resultOf = (protocol: Protocol, property: Property): Result => {
    const coverage = coverages.get(protocol) ?? new Coverage(protocol);
    coverages.set(protocol, coverage);
    const search = (lockStep: boolean): Result => {
      const check = new BoundedCheck(protocol, property.formula, sights, lockStep);
      return new Search(protocol, property, coverage, check, options.bounds ?? {}, watch).run();
    };
    // Lock-step is cheaper, so the other bounds widen further there, and may refute what windows would not reach.
    const first = search(true);
    const result = first.value === false || first.window === 0 ? first : search(false);
    largest = Math.max(largest, result.states);
    return result;
  };
  for (const [declaration, variants] of judgedVariants(joint))
    for (const property of declaration.properties) {
      const [name, { span }] = [`${declaration.name.text}.${property.name.text}`, property.formula];
      watch.stage = `checking \`${property.name.text}\``;
      const worst = worstOf(variants, (variant) => resultOf(variant, property));
      if ("help" in worst) {
        verdicts.push({ name, span, runs: [], result: "unknown" });
        const message = `Stopped while ${watch.stage}: ${worst.message}.`;
        diagnostics.push({ code: "limit", span, message, help: worst.help });
        continue;
      }
      const { result, variant } = worst;
      const { runs, value } = result;
      const presumes = uses(property.formula, "knows") && passesOverMarks(variant, projection);
      verdicts.push({
        name,
        span,
        runs,
        result: value === false ? "false" : "true",
        ...noteOn(variant, result, presumes),
      });
      if (value !== false) continue;
      const where = joint.own.includes(variant) ? "" : " with the notices that it gets where it is called";
      const message = `The property \`${property.name.text}\` is false${leadsToNotices(variant) ? where : ""}.`;
      diagnostics.push({ code: "property-failed", span, runs, help: helpFor(property, variant), message });
    }
  return { reachableStates: BigInt(largest), verdicts, diagnostics };
}

/** A refutation outweighs a limit, a limit any pass, and a property that is only not refuted one that is shown. */
function worstOf(
  [first, ...rest]: Variants,
  resultOf: (variant: Protocol) => Result,
): Exhausted | { result: Result; variant: Protocol } {
  const attempt = (variant: Protocol): ReturnType<typeof worstOf> => {
    try {
      return { result: resultOf(variant), variant };
    } catch (error) {
      return asExhausted(error);
    }
  };
  const rank = (one: ReturnType<typeof worstOf>): number =>
    "help" in one ? 1 : one.result.value === false ? 0 : one.result.value === undefined ? 2 : 3;
  let worst = attempt(first);
  for (const variant of rest) {
    if (rank(worst) === 0) break;
    const next = attempt(variant);
    if (rank(next) < rank(worst)) worst = next;
  }
  return worst;
}

/** Whether some member can finish while a mark may yet come, which the model does not show. */
function passesOverMarks(protocol: Protocol, { modules, automaton }: Projection): boolean {
  const protocols = withCallees([protocol]);
  return modules
    .filter((module) => protocols.includes(module.protocol))
    .flatMap((module) => [...automaton(module).views.values()])
    .some(
      ({ kernel, edges, action, region }) =>
        !region && !action && edges.size === 0 && kernel.some(({ position }) => position.marked),
    );
}

function helpFor({ formula }: Property, variant: Protocol): string {
  const knows = uses(formula, "knows");
  return [
    "Change the protocol or the property.",
    (knows || uses(formula, "got")) && "A message is sent first, and arrives later.",
    knows &&
      leadsToNotices(variant) &&
      "An agent learns from notices as it does from messages; `psc inspect` says why each is needed.",
  ]
    .filter(Boolean)
    .join(" ");
}

function noteOn(
  protocol: Protocol,
  { value, sizes, recursion, shown, cut, window }: Result,
  waitsForMarks: boolean,
): { note?: string } {
  const bounds = [
    printBounds(protocol, { sizes, recursion: Math.min(recursion, shown) }, cut),
    window > 0 && `windows of 1 to ${window}`,
  ]
    .filter(Boolean)
    .join(" and ");
  const terms = [bounds && `with ${bounds}`, waitsForMarks && "as if every member waited for its mark"].filter(Boolean);
  if (value === false || terms.length === 0) return {};
  return { note: `${value ? "checked" : "not refuted"} ${terms.join(", and ")}` };
}
