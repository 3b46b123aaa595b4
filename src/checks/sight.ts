// Runs the rules about what agents can see. One cause gives one finding, so later rules yield to earlier errors.
import type { Code, Diagnostic } from "../diagnostics/diagnostic.js";
import { LimitError } from "../diagnostics/limit-error.js";
import { encloses } from "../diagnostics/source.js";
import { hasRegions } from "../joint/regions.js";
import type { Module } from "../projection/position.js";
import { project, type Projection } from "../projection/projection.js";
import { ambiguousCall } from "./ambiguous-call.js";
import { withNoticesFirst } from "./ask-for-notices.js";
import { blind } from "./blind.js";
import { blindInterrupter } from "./blind-interrupter.js";
import type { Analysis } from "./analysis.js";
import { droppedRecipient } from "./dropped-recipient.js";
import type { Fault } from "./fault.js";
import { hiddenChoice } from "./hidden-choice.js";
import { labelClashes } from "./label-clash.js";
import { leftWaiting } from "./left-waiting.js";
import { race } from "./race.js";
import { unknownRecipient } from "./unknown-recipient.js";

/** Past this many findings of one rule, more would help nobody. */
const MAX_FINDINGS = 100;

/** Errors that leave every role of their protocol with a false picture of it. */
const distorting = new Set<Code>([
  "nondeterministic",
  "overlap",
  "dead-end",
  "unhandled-exit",
  "empty-loop",
  "bypassed-keeper",
]);

/** Errors that come of an agent's not being told something. */
const untold = new Set<Code>(["blind", "race", "hidden-choice", "left-waiting", "ambiguous-call"]);

/** Adds its findings to `diagnostics`, which holds those of the rules about structure. */
export function checkSight(analysis: Analysis, diagnostics: Diagnostic[]): Projection | undefined {
  // A module is at fault only along with a reported error, so to pass over it never lets a file through.
  const faulty = new Set<Module>();
  const blame = (start: Module): void => {
    const work = [start];
    for (const module of work) {
      if (faulty.has(module)) continue;
      faulty.add(module);
      for (const caller of module.callers) work.push(caller.module);
      for (const { callee } of module.positions) if (callee) work.push(callee);
    }
  };
  const report = (faults: Iterable<Fault>, yields: boolean): void => {
    const causes = new Set<unknown>();
    const found = [...faults].filter((fault) => !((yields || fault.yields) && faulty.has(fault.module)));
    let count = 0;
    for (const fault of found) {
      const known = fault.causes.some((cause) => causes.has(cause));
      for (const cause of fault.causes) causes.add(cause);
      if (!known && count++ < MAX_FINDINGS) {
        const finding = fault.word();
        diagnostics.push(
          untold.has(finding.code) ? withNoticesFirst(finding, fault.module.protocol, analysis.joint) : finding,
        );
      }
      blame(fault.module);
    }
  };

  // With regions, keepers that differ are `invalid`, and then the marks mean nothing.
  const distorts = (code: Code): boolean =>
    distorting.has(code) || (code === "invalid" && hasRegions(analysis.joint.protocols));
  const spans = diagnostics.filter(({ code }) => distorts(code)).map(({ span }) => span);
  for (const module of analysis.modules)
    if (spans.some((span) => encloses(module.protocol.declaration.span, span))) blame(module);
  for (const rule of [blind, blindInterrupter, race, droppedRecipient]) report(rule(analysis), false);

  let projection: Projection;
  try {
    projection = project(analysis.modules);
  } catch (error) {
    if (error instanceof LimitError && faulty.size > 0) return undefined;
    throw error;
  }
  for (const rule of [unknownRecipient, ambiguousCall, hiddenChoice, leftWaiting])
    report(rule(analysis, projection), true);
  diagnostics.push(...labelClashes(analysis));
  return projection;
}
