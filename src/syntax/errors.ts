import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { Source } from "../diagnostics/source.js";
import { limits } from "./limits.js";

export type Wording = Omit<Diagnostic, "code" | "span">;

/** Thrown to end a parse, once a limit has been reported. */
export class Stopped extends Error {}

/** The errors of one file. */
export class Errors {
  readonly list: Diagnostic[] = [];

  constructor(readonly source: Source) {}

  report(start: number, end: number, wording: Wording): void {
    if (this.list.length >= limits.errors) {
      this.stop(start, end, {
        message: `This file has more than ${limits.errors} syntax errors; the rest are not shown.`,
        help: "Check that it is a .psc file.",
      });
    }
    this.list.push({ code: "syntax", span: { source: this.source, start, end }, ...wording });
  }

  /** Reports text for which the right spelling is known. */
  replace(start: number, end: number, message: string, text: string): void {
    const title = `Write \`${clip(text)}\``;
    const fix = { title, span: { source: this.source, start, end }, text };
    this.report(start, end, { message, help: `${title}.`, fix });
  }

  stop(start: number, end: number, wording: Wording): never {
    this.list.push({ code: "limit", span: { source: this.source, start, end }, ...wording });
    throw new Stopped();
  }
}

/** The author's text, short enough to quote. */
export function clip(text: string): string {
  return text.length > 40 ? `${text.slice(0, 39).toWellFormed()}…` : text;
}
