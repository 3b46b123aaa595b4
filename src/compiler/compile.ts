// The compiler's front door: text in, findings and an analysis out.
import { check, type Analysis } from "../checks/check.js";
import { levels, type Diagnostic } from "../diagnostics/diagnostic.js";
import type { Source } from "../diagnostics/source.js";
import { parseOnce, type Load } from "../joint/imports.js";
import { lower } from "../joint/lower.js";

export interface CompileOptions {
  /** Gives the file that an import names. Without it, every import is an error. */
  readonly load?: Load;
}

export interface Compilation {
  readonly source: Source;
  /** The file, then every file that was read for its imports. */
  readonly sources: readonly Source[];
  /** In the order of `sources`, then by place. */
  readonly diagnostics: readonly Diagnostic[];
  /** Whether no diagnostic is an error. */
  readonly ok: boolean;
  /** How many of the file's properties were not checked. */
  readonly skippedProperties: number;
  /** Undefined if an error stopped the checks from running. */
  readonly analysis: Analysis | undefined;
}

const loadNothing: Load = () => ({ error: "the compiler was given no way to load files" });

export function compile(source: Source, options: CompileOptions = {}): Compilation {
  const { file, diagnostics: malformed } = parseOnce(source);
  const lowered =
    malformed.length > 0
      ? { joint: undefined, diagnostics: malformed, sources: [source] }
      : lower(file, options.load ?? loadNothing);
  const checked = lowered.joint && check(lowered.joint);
  const { sources } = lowered;
  const diagnostics = sortByPlace([...lowered.diagnostics, ...(checked?.diagnostics ?? [])], sources);
  return {
    source,
    sources,
    diagnostics,
    ok: diagnostics.every(({ code }) => levels[code] !== "error"),
    skippedProperties: file.protocols.reduce((count, { properties }) => count + properties.length, 0),
    analysis: checked?.analysis,
  };
}

function sortByPlace(diagnostics: Diagnostic[], sources: readonly Source[]): Diagnostic[] {
  const ranks = new Map(sources.map(({ path }, rank) => [path, rank]));
  const rank = ({ span }: Diagnostic): number => ranks.get(span.source.path) ?? 0;
  return diagnostics.sort((a, b) => rank(a) - rank(b) || a.span.start - b.span.start || a.span.end - b.span.end);
}
