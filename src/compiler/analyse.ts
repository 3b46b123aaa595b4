// Parses, lowers and checks a file.
import type { Analysis } from "../checks/analysis.js";
import { check } from "../checks/check.js";
import { forcedLoop } from "../checks/forced-loop.js";
import { applyIgnores } from "../checks/ignores.js";
import { adjustable, isError, levelOf, type Diagnostic, type WarningLevels } from "../diagnostics/diagnostic.js";
import type { Source } from "../diagnostics/source.js";
import { parseOnce, type Load } from "../joint/imports.js";
import { lower } from "../joint/lower.js";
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
}

const loadNothing: Load = () => ({ error: "the compiler was given no way to load files" });

const unverified: Outcome = { reachableStates: undefined, verdicts: [], diagnostics: [] };

/** All but the properties and the trial of repairs, for an editor that must keep up with typing. */
export function analyse(source: Source, { load = loadNothing, warnings = {} }: CompileOptions = {}): Compilation {
  const { file, diagnostics: malformed } = parseOnce(source);
  const lowered =
    malformed.length > 0 ? { joint: undefined, diagnostics: malformed, sources: [source] } : lower(file, load);
  const checked = lowered.joint && check(lowered.joint);
  const { sources } = lowered;
  const found = [...lowered.diagnostics, ...(checked?.diagnostics ?? [])];
  const analysis = checked?.analysis;
  const seeksLoops = analysis !== undefined && warnings["forced-loop"] !== "off" && !found.some(isError);
  if (seeksLoops) found.push(...forcedLoop(analysis));
  const wasSought = (code: string): boolean => (code === "forced-loop" ? seeksLoops : analysis !== undefined);
  const adjusted = applyIgnores(found, source, sources, wasSought).flatMap((diagnostic) => {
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
  };
}

export function isClean(diagnostics: readonly Diagnostic[]): boolean {
  return diagnostics.every((diagnostic) => levelOf(diagnostic) !== "error");
}

export function sortByPlace(diagnostics: Diagnostic[], sources: readonly Source[]): Diagnostic[] {
  const ranks = new Map(sources.map(({ path }, rank) => [path, rank]));
  const rank = ({ span }: Diagnostic): number => ranks.get(span.source.path) ?? 0;
  return diagnostics.sort((a, b) => rank(a) - rank(b) || a.span.start - b.span.start || a.span.end - b.span.end);
}
