// What `psc verify` shows of a file.
import { levelOf } from "../diagnostics/diagnostic.js";
import { toFinding, toFindingRun, toPlace, type Finding, type FindingRun, type Place } from "../diagnostics/finding.js";
import type { Source } from "../diagnostics/source.js";
import type { Outcome, Verdict } from "../verify/outcome.js";
import { verifySystem } from "../verify/ispl/verify-system.js";
import { compile, type CompileOptions } from "./compile.js";

export interface VerifyOptions extends CompileOptions {
  /** For the BDDs of an ISPL model, in megabytes. By default 2048. */
  readonly maxMemory?: number | undefined;
}

export interface FormulaResult extends Place {
  /** As written. */
  readonly text: string;
  /** `unknown` only after a `limit`. */
  readonly result: "true" | "false" | "unsupported" | "unknown";
  /** Of a property: `Protocol.Property`. */
  readonly name?: string;
  /** The bounds within which it was checked, or why it is not supported. */
  readonly note?: string;
  readonly runs?: readonly FindingRun[];
}

export interface Verification {
  /** No formula is false, and there is no error. */
  readonly ok: boolean;
  /** In decimal; null if an error came first. */
  readonly reachableStates: string | null;
  readonly formulas: readonly FormulaResult[];
  readonly findings: readonly Finding[];
}

/** A path that ends in `.ispl` is an interpreted system, and any other a specification. */
export function verify(source: Source, options: VerifyOptions = {}): Verification {
  if (/\.ispl$/i.test(source.path)) return toVerification(verifySystem(source, options));
  const { properties, diagnostics } = compile(source, options);
  return toVerification({ ...properties, diagnostics: diagnostics.filter(({ code }) => code !== "property-failed") });
}

export function toVerification({ reachableStates, verdicts, diagnostics }: Outcome): Verification {
  return {
    ok: verdicts.every(({ result }) => result !== "false") && diagnostics.every((one) => levelOf(one) !== "error"),
    reachableStates: reachableStates?.toString() ?? null,
    formulas: verdicts.map(toFormulaResult),
    findings: diagnostics.map(toFinding),
  };
}

export function toFormulaResult({ span, result, name, note, runs }: Verdict): FormulaResult {
  return {
    text: span.source.text.slice(span.start, span.end),
    result,
    ...(name !== undefined && { name }),
    ...(note !== undefined && { note }),
    ...toPlace(span),
    ...(runs.length > 0 && { runs: runs.map(toFindingRun) }),
  };
}
