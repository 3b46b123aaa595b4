import type { Fix, Repair } from "./repair.js";
import type { Span } from "./source.js";

export const levels = {
  blind: "error",
  race: "error",
  "hidden-choice": "error",
  "left-waiting": "error",
  "ambiguous-call": "error",
  "unknown-recipient": "error",
  "dropped-recipient": "error",
  "bypassed-keeper": "error",
  outsider: "error",
  nondeterministic: "error",
  overlap: "error",
  "too-few": "error",
  "dead-end": "error",
  "no-exit": "error",
  "empty-loop": "error",
  "unhandled-exit": "error",
  "dead-transition": "warning",
  "forced-loop": "warning",
  "unreachable-state": "warning",
  unused: "warning",
  "stale-ignore": "warning",
  "invalid-ignore": "warning",
  "property-failed": "error",
  "no-successor": "warning",
  overflow: "warning",
  vacuous: "warning",
  redefined: "warning",
  syntax: "error",
  "unknown-name": "error",
  "duplicate-name": "error",
  invalid: "error",
  limit: "error",
} as const;

export type Code = keyof typeof levels;
export type Level = "error" | "warning";

/** The warnings that a comment can silence. */
export const silenceable = ["unused", "unreachable-state", "dead-transition", "forced-loop"] as const;
/** The warnings about a specification, whose level a project can set. */
export const adjustable = [...silenceable, "stale-ignore", "invalid-ignore"] as const;
export type WarningLevels = { readonly [Key in (typeof adjustable)[number]]?: Level | "off" | undefined };

/** One line of a run: an event, or a call that begins or ends. */
export interface RunStep {
  readonly text: string;
  readonly span: Span;
  /** How many calls are open. */
  readonly depth: number;
  /** A remark beside the step, such as "C does not see this". */
  readonly note?: string;
}

/** A run that shows a fault. With no steps, the fault is there at the start. */
export interface Run {
  readonly title: string;
  readonly steps: readonly RunStep[];
}

/** What a stage of the compiler reports. Users get it as a `Finding`, with lines and columns. */
export interface Diagnostic {
  readonly code: Code;
  /** One sentence, in the author's words. */
  readonly message: string;
  readonly span: Span;
  /** Other places that take part in the fault. */
  readonly related?: readonly { readonly span: Span; readonly message: string }[];
  readonly runs?: readonly Run[];
  /** The suggested repair. */
  readonly help?: string;
  readonly fix?: Fix;
  /** What might repair it, best first. The first that proves to do so becomes `help` and `fix`. */
  readonly repairs?: readonly Repair[];
  /** Set where a project has raised a warning. */
  readonly level?: Level;
}

export function levelOf({ code, level }: Diagnostic): Level {
  return level ?? levels[code];
}

/** By its code, whatever level a project has given it. */
export function isError({ code }: Diagnostic): boolean {
  return levels[code] === "error";
}
