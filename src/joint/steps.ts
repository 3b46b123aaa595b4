// The lines of a run that a finding shows.
import type { RunStep } from "../diagnostics/diagnostic.js";
import { holdsInterrupts, isTransition } from "./graph.js";
import type { Arrow, Node } from "./model.js";
import { printEach, printInvoke, printTransition } from "./print.js";

const maxSteps = 60;
const opening = 15;

/** The line for taking `arrow`, without looking inside a call or a dialogue. */
export function stepOf(from: Node, arrow: Arrow | undefined, depth: number): RunStep {
  if (arrow && isTransition(arrow)) return { text: printTransition(arrow), span: arrow.event.span, depth };
  if (from.kind === "call") return { text: `call ${printInvoke(from.invoke)}`, span: from.invoke.span, depth };
  if (from.kind === "each") return { text: printEach(from), span: from.span, depth };
  const invokes = from.kind === "parallel" ? from.declaration.invokes : [];
  return { text: `call ${invokes.map(printInvoke).join(" and ")}`, span: from.span, depth };
}

/** The lines for taking the arrows in turn. The way to a region's interrupts is no step. */
export function stepsAlong(from: Node, arrows: readonly Arrow[]): RunStep[] {
  return arrows.flatMap((arrow, at) => (holdsInterrupts(arrow.to) ? [] : stepOf(arrows[at - 1]?.to ?? from, arrow, 0)));
}

/** A long run without its middle. */
export function shorten(steps: readonly RunStep[]): readonly RunStep[] {
  const cut = steps[opening];
  if (steps.length <= maxSteps || !cut) return steps;
  const tail = steps.slice(opening + 1 - maxSteps);
  const gap = { text: `… ${steps.length - opening - tail.length} more steps`, span: cut.span, depth: cut.depth };
  return [...steps.slice(0, opening), gap, ...tail];
}
