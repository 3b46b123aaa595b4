// Collects what lowering finds, once per place.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { levels } from "../diagnostics/diagnostic.js";
import type { Span } from "../diagnostics/source.js";
import { suggest } from "../diagnostics/suggest.js";
import type { Word } from "../syntax/tree.js";

/** Suggestions and paths each cost a search, so only the first findings get them. */
const detailedFindings = 50;

export class Report {
  readonly diagnostics: Diagnostic[] = [];
  errors = 0;
  private readonly places = new Set<string>();

  get detailed(): boolean {
    return this.errors < detailedFindings;
  }

  add(diagnostic: Diagnostic): void {
    const { source, start, end } = diagnostic.span;
    const place = `${start}:${end}:${source.path}`;
    if (this.places.has(place)) return;
    this.places.add(place);
    this.diagnostics.push(diagnostic);
    if (levels[diagnostic.code] === "error") this.errors++;
  }

  invalid(span: Span, message: string, help: string, more?: Pick<Diagnostic, "related" | "fix">): void {
    this.add({ code: "invalid", span, message, help, ...more });
  }

  /** `help` is for when no candidate is spelt like the word. */
  unknown(word: Word, message: string, candidates: () => Iterable<string>, help: string): void {
    const { span } = word;
    const near = this.detailed ? suggest(word.text, [...candidates()]) : undefined;
    if (near === undefined) return this.add({ code: "unknown-name", span, message, help });
    const fix = { title: `Change to \`${near}\``, span, text: near };
    this.add({ code: "unknown-name", span, message, help: `Did you mean \`${near}\`?`, fix });
  }

  duplicate(word: Word, first: Word, message: string, help = "Rename or remove one of them."): void {
    const related = [{ span: first.span, message: `\`${first.text}\` is also declared here` }];
    this.add({ code: "duplicate-name", span: word.span, message, related, help });
  }

  /** Reports each of `words` that repeats an earlier one. */
  distinct(words: readonly Word[], noun: string): void {
    const seen = new Map<string, Word>();
    for (const word of words) {
      const first = seen.get(word.text);
      if (first) this.duplicate(word, first, `The ${noun} \`${word.text}\` is declared twice.`);
      else seen.set(word.text, word);
    }
  }
}
