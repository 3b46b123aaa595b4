// What verifying a file yields, and how its runs are worded.
import type { Diagnostic, Run, RunStep } from "../diagnostics/diagnostic.js";
import type { Span } from "../diagnostics/source.js";
import type { Witness } from "./witness.js";

export interface Verdict {
  /** The formula. */
  readonly span: Span;
  /** `unknown` only after a limit was passed. */
  readonly result: "true" | "false" | "unsupported" | "unknown";
  /** Of a property: `Protocol.Property`. */
  readonly name?: string;
  /** How the model was bounded, or why the formula is not supported. */
  readonly note?: string;
  readonly runs: readonly Run[];
}

export interface Outcome {
  /** Undefined if an error came first. */
  readonly reachableStates: bigint | undefined;
  readonly verdicts: readonly Verdict[];
  readonly diagnostics: readonly Diagnostic[];
}

const MAX_CLAIM = 100;

export function oneLine(text: string): string {
  const line = text.replace(/\s+/g, " ");
  return line.length > MAX_CLAIM ? `${line.slice(0, MAX_CLAIM - 1).toWellFormed()}…` : line;
}

/** `steps` has one entry for each state: how it came about, or nothing if that need not be said. */
export function runOf(
  { loop, claim }: Witness<unknown, unknown>,
  title: string,
  steps: readonly (RunStep | undefined)[],
): Run {
  const shown = steps.filter((step) => step !== undefined);
  const repeated = steps
    .slice(loop === undefined ? steps.length : loop + 1)
    .filter((step) => step !== undefined).length;
  const range = repeated > 1 ? `steps ${shown.length - repeated + 1} to ${shown.length} repeat` : "this repeats";
  const remarks = [
    ...(claim ? [`here \`${oneLine(claim.text)}\` is ${claim.holds}`] : []),
    ...(loop === undefined ? [] : [repeated > 0 ? `${range} for ever` : "nothing more happens"]),
  ];
  const last = shown.pop();
  if (!last || remarks.length === 0) return { title, steps: last ? [...shown, last] : [] };
  return { title, steps: [...shown, { ...last, note: remarks.join(", and ") }] };
}
