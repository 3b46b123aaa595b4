// Parses, lowers and checks a file.
import type { Analysis } from "../checks/analysis.js";
import { check, type Checked } from "../checks/check.js";
import { forcedLoop } from "../checks/forced-loop.js";
import { applyIgnores } from "../checks/ignores.js";
import { adjustable, isError, levelOf, type Diagnostic, type WarningLevels } from "../diagnostics/diagnostic.js";
import { LimitError } from "../diagnostics/limit-error.js";
import type { Source } from "../diagnostics/source.js";
import { parseOnce, type Load } from "../joint/imports.js";
import { lower } from "../joint/lower.js";
import type { Joint } from "../joint/model.js";
import { Postponed } from "../notices/budget.js";
import { complete } from "../notices/complete.js";
import type { Outcome } from "../verify/outcome.js";
import type { PropertyOptions } from "../verify/protocol/verify-properties.js";

export interface CompileOptions extends PropertyOptions {
  /** Gives the file that an import names. Without it, every import is an error. */
  readonly load?: Load;
  readonly warnings?: WarningLevels | undefined;
}

export interface Compilation {
  readonly source: Source;
  /** The file, then every file that was read for its imports. */
  readonly sources: readonly Source[];
  /** In the order of `sources`, then by place. */
  readonly diagnostics: readonly Diagnostic[];
  /** Whether no diagnostic is an error. */
  readonly ok: boolean;
  /** The file's properties are checked only if it has no other error. */
  readonly properties: Outcome;
  /** Undefined if an error stopped the checks from running. */
  readonly analysis: Analysis | undefined;
  /** What the search for notices took; infinite if it was stopped. */
  readonly noticeWork: number;
  /** That search was stopped at the caller's wish, so there are only the findings that notices cannot affect. */
  readonly postponed: boolean;
}

export interface Effort {
  /** Postpones a search for notices that takes more. */
  readonly noticeWork?: number;
}

/** As much of a search for notices as goes unnoticed between two keystrokes: about 50 ms. */
export const KEYSTROKE_NOTICE_WORK = 2_000_000;

const loadNothing: Load = () => ({ error: "the compiler was given no way to load files" });

const unverified: Outcome = { reachableStates: undefined, verdicts: [], diagnostics: [] };

/** All but the properties and the trial of repairs, for an editor that must keep up with typing. */
export function analyse(
  source: Source,
  { load = loadNothing, warnings = {} }: CompileOptions = {},
  effort: Effort = {},
): Compilation {
  const { file, diagnostics: malformed } = parseOnce(source);
  const lowered =
    malformed.length > 0 ? { joint: undefined, diagnostics: malformed, sources: [source] } : lower(file, load);
  const checked = lowered.joint && checkCompleted(lowered.joint, effort);
  const { sources } = lowered;
  const found = [...lowered.diagnostics, ...(checked?.diagnostics ?? [])];
  const analysis = checked?.analysis;
  const seeksLoops = analysis !== undefined && warnings["forced-loop"] !== "off" && !found.some(isError);
  if (seeksLoops) found.push(...forcedLoop(analysis));
  const wasSought = (code: string): boolean => (code === "forced-loop" ? seeksLoops : analysis !== undefined);
  const adjusted = applyIgnores(distinct(found), source, sources, wasSought).flatMap((diagnostic) => {
    const code = adjustable.find((one) => one === diagnostic.code);
    const level = code && warnings[code];
    return level === "off" ? [] : [level ? { ...diagnostic, level } : diagnostic];
  });
  const diagnostics = sortByPlace(adjusted, sources);
  return {
    source,
    sources,
    diagnostics,
    ok: isClean(diagnostics),
    properties: unverified,
    analysis,
    noticeWork: checked?.noticeWork ?? 0,
    postponed: checked?.postponed ?? false,
  };
}

function checkCompleted(
  written: Joint,
  { noticeWork }: Effort,
): Checked & Pick<Compilation, "noticeWork" | "postponed"> {
  try {
    const { joint, work } = complete(written, noticeWork);
    return { ...check(joint), noticeWork: work, postponed: false };
  } catch (error) {
    if (!(error instanceof LimitError || error instanceof Postponed)) throw error;
    const { diagnostics, analysis } = check(written, "structure");
    const limits = error instanceof LimitError ? [error.diagnostic] : [];
    return { diagnostics: [...diagnostics, ...limits], analysis, noticeWork: Infinity, postponed: limits.length === 0 };
  }
}

/** The variants of a protocol have the same faults in the same places. */
function distinct(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const seen = new Set<string>();
  const keyOf = ({ code, span, message }: Diagnostic): string => `${code} ${span.start} ${span.source.path} ${message}`;
  return diagnostics.filter((diagnostic) => seen.size < seen.add(keyOf(diagnostic)).size);
}

export function isClean(diagnostics: readonly Diagnostic[]): boolean {
  return diagnostics.every((diagnostic) => levelOf(diagnostic) !== "error");
}

export function sortByPlace(diagnostics: Diagnostic[], sources: readonly Source[]): Diagnostic[] {
  const ranks = new Map(sources.map(({ path }, rank) => [path, rank]));
  const rank = ({ span }: Diagnostic): number => ranks.get(span.source.path) ?? 0;
  return diagnostics.sort((a, b) => rank(a) - rank(b) || a.span.start - b.span.start || a.span.end - b.span.end);
}
