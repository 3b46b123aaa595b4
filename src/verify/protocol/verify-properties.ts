// Checks a file's properties, and words the results.
import type { Diagnostic } from "../../diagnostics/diagnostic.js";
import type { Joint } from "../../joint/model.js";
import type { Projection } from "../../projection/projection.js";
import type { Outcome, Verdict } from "../outcome.js";
import { asExhausted, Watch, type WatchOptions } from "../watch.js";
import { Coverage } from "./coverage.js";
import { uses } from "./formula-shape.js";
import { printBounds, Search, type Bounds, type Result } from "./search.js";
import { Sights } from "./sights.js";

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
  for (const protocol of joint.own) {
    let coverage: Coverage | undefined;
    for (const property of protocol.declaration.properties) {
      const [name, { span }] = [`${protocol.name}.${property.name.text}`, property.formula];
      watch.stage = `checking \`${property.name.text}\``;
      try {
        coverage ??= new Coverage(protocol);
        const answer = new Search(protocol, property, coverage, sights, options.bounds ?? {}, watch).run();
        const { runs } = answer;
        largest = Math.max(largest, answer.states);
        verdicts.push({
          name,
          span,
          runs,
          result: answer.value === false ? "false" : "true",
          ...noteOn(answer),
        });
        if (answer.value !== false) continue;
        const awaitsArrival = uses(property.formula, "got") || uses(property.formula, "knows");
        const help = `Change the protocol or the property.${awaitsArrival ? " A message is sent first, and arrives later." : ""}`;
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
  }
  return { reachableStates: BigInt(largest), verdicts, diagnostics };
}

function noteOn({ value, sizes, recursion, shown, cut }: Result): { note?: string } {
  const bounds = printBounds({ sizes, recursion: Math.min(recursion, shown) }, cut);
  if (value === false || bounds === "") return {};
  return { note: `${value ? "checked" : "not refuted"} with ${bounds}` };
}
