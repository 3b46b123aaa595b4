// Comments that silence a warning: `// psc-ignore unused: kept for older peers`.
import { levels, silenceable, type Code, type Diagnostic } from "../diagnostics/diagnostic.js";
import { positionAt } from "../diagnostics/lines.js";
import type { Source, Span } from "../diagnostics/source.js";
import { parseOnce } from "../joint/imports.js";
import { printList } from "../joint/print.js";

interface Ignore {
  readonly span: Span;
  readonly code: string;
  readonly reason: string;
  /** Its own line if it follows code, and otherwise the next that has any. */
  readonly line: number;
}

function ignoresIn(source: Source): Ignore[] {
  if (!source.text.includes("psc-ignore")) return [];
  const { comments, tokens } = parseOnce(source);
  const lineOf = (offset: number): number => positionAt(source, offset).line;
  let next = 0;
  return comments.flatMap(({ kind, start, end }) => {
    while ((tokens[next]?.startOffset ?? Infinity) < start) next++;
    const text = source.text.slice(start + 2, kind === "block" ? end - 2 : end);
    const [match, code = "", reason = ""] = /^\/?\s*psc-ignore(?:\s+([^\s:]*)\s*:?([^]*))?$/.exec(text) ?? [];
    if (match === undefined) return [];
    const trails = next > 0 && lineOf(tokens[next - 1]?.startOffset ?? 0) === lineOf(start);
    const line = lineOf(trails ? start : (tokens[next]?.startOffset ?? end));
    return [{ span: { source, start, end }, code, reason: reason.trim(), line }];
  });
}

function faultOf({ code, reason }: Ignore): string | undefined {
  if (Object.hasOwn(levels, code) && levels[code as Code] === "error")
    return `\`${code}\` is an error, and errors cannot be silenced.`;
  if (!silenceable.some((one) => one === code))
    return `\`psc-ignore\` must name a warning: ${printList(silenceable, "or")}.`;
  return reason === "" ? "This comment gives no reason, so it silences nothing." : undefined;
}

/** A comment in `root` can be called stale only if the check that it names has run. */
export function applyIgnores(
  diagnostics: readonly Diagnostic[],
  root: Source,
  sources: readonly Source[],
  wasSought: (code: string) => boolean,
): Diagnostic[] {
  const ignores = sources.flatMap(ignoresIn);
  if (ignores.length === 0) return [...diagnostics];
  const keyOf = ({ source }: Span, line: number, code: string): string => `${code} ${line} ${source.path}`;
  const valid = new Set(ignores.filter((one) => !faultOf(one)).map(({ span, line, code }) => keyOf(span, line, code)));
  const keys = diagnostics.map(({ span, code }) => keyOf(span, positionAt(span.source, span.start).line, code));
  const found = new Set(keys);
  const complaints = ignores.flatMap((ignore): Diagnostic[] => {
    const { span, line, code } = ignore;
    const message = faultOf(ignore);
    if (span.source !== root) return [];
    if (message) return [{ code: "invalid-ignore", span, message, help: "Write `// psc-ignore unused: the reason`." }];
    if (!wasSought(code) || found.has(keyOf(span, line, code))) return [];
    const fix = { title: "Remove the comment", span, text: "" };
    return [
      { code: "stale-ignore", span, message: `There is no \`${code}\` here to silence.`, help: `${fix.title}.`, fix },
    ];
  });
  return [...diagnostics.filter((_, index) => !valid.has(keys[index] ?? "")), ...complaints];
}
