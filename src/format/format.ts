import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { Source } from "../diagnostics/source.js";
import { parse, type Parsed } from "../syntax/parse.js";
import { layOut } from "./layout.js";
import { piecesOf } from "./pieces.js";
import { Printer } from "./printer.js";

/** With a syntax error the text is unchanged. CRLF line endings stay, so that a Windows checkout counts as formatted. */
export function formatSource(source: Source): { readonly text: string; readonly diagnostics: readonly Diagnostic[] } {
  const parsed = parse(source);
  if (parsed.diagnostics.length > 0) return { text: source.text, diagnostics: parsed.diagnostics };
  const text = layOut(new Printer(piecesOf(parsed)).file());
  const again = parse({ path: source.path, text });
  if (again.diagnostics.length > 0 || contentOf(again) !== contentOf(parsed))
    throw new Error(`formatting would change the meaning of ${source.path}, so it was left as it is`);
  return { text: /\r\n|\n/.exec(source.text)?.[0] === "\r\n" ? text.replaceAll("\n", "\r\n") : text, diagnostics: [] };
}

function contentOf({ tokens, comments, file }: Parsed): string {
  const code = tokens.filter(({ image }) => image !== ";" && image !== ",").map(({ image }) => image);
  const notes = comments.map(({ start, end }) => file.source.text.slice(start, end).replace(/\s/g, ""));
  return [...code, ...notes].join("\n");
}
