// What an editor shows of a compilation, as plain data that can pass between threads.
import type { CodeAction, Diagnostic } from "vscode-languageserver";
import type { Compilation } from "../compiler/analyse.js";
import type { Source } from "../diagnostics/source.js";
import { parseOnce, type Load } from "../joint/imports.js";
import { quickFix, toEditor } from "./findings.js";
import { hintsOf, type Hints } from "./hints.js";

export interface Finding {
  readonly diagnostic: Diagnostic;
  readonly fix: CodeAction | undefined;
  /** Its repairs are still to be tried. */
  readonly untried: boolean;
}

export interface Results {
  readonly findings: readonly Finding[];
  /** Undefined if an error stopped the checks from running, or the search for notices was postponed. */
  readonly hints: Hints | undefined;
}

export function resultsOf({ source, diagnostics, analysis, postponed }: Compilation, load: Load): Results {
  const importOf = (file: Source) =>
    parseOnce(source).file.imports.find(({ path }) => load(path.text, source) === file)?.path.span;
  const findings = diagnostics.map((one) => {
    const diagnostic = toEditor(one, source, importOf);
    const { fix, repairs = [] } = one.span.source === source ? one : {};
    return { diagnostic, fix: fix && quickFix(fix, diagnostic), untried: repairs.length > 0 };
  });
  return { findings, hints: analysis && !postponed ? hintsOf(analysis.joint) : undefined };
}
