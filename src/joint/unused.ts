// Warns of the roles, messages, types and imports that a file declares and never mentions.
import type { Span } from "../diagnostics/source.js";
import type * as tree from "../syntax/tree.js";
import type { Draft } from "./draft.js";
import type { Scope } from "./scope.js";

export function reportUnused(file: tree.File, scope: Scope, drafts: readonly Draft[]): void {
  if (drafts.length === 0) return;
  const warn = (word: tree.Word, noun: string, help: string, removal?: Span): void => {
    const fix = removal && { fix: { title: `Remove \`${word.text}\``, span: removal, text: "" } };
    const message = `The ${noun} \`${word.text}\` is never used.`;
    scope.report.add({ code: "unused", span: word.span, message, help, ...fix });
  };

  for (const word of file.imports.flatMap(({ names }) => names)) {
    const used = [scope.types, scope.messages, scope.protocols].some((namespace) => {
      const entry = namespace.find(word.text);
      return entry?.word === word && entry.used;
    });
    if (!used) warn(word, "import", "Remove it from the import.");
  }
  for (const { types, messages } of [scope, ...drafts.map((draft) => draft.scope)]) {
    for (const { noun, entries } of [types, messages]) {
      const help = noun === "type" ? "Give a field this type, or remove it." : "Send it, or remove it.";
      for (const { word, value, used, imported } of entries.values()) {
        if (!used && !imported) warn(word, noun, help, value && removable(value.declaration));
      }
    }
  }
  for (const { declaration, mentioned } of drafts) {
    for (const { name } of declaration.roles) {
      if (!mentioned.has(name.text)) warn(name, "role", "Give it a part in an event or a call, or remove it.");
    }
  }
}

/** The declaration and its `;`. One with a `///` comment is left to the author, lest the comment pass to the next. */
function removable({ span, doc }: tree.Message | tree.TypeDeclaration): Span | undefined {
  if (doc !== undefined) return undefined;
  const semicolon = /\s*;/y;
  semicolon.lastIndex = span.end;
  return semicolon.test(span.source.text) ? { ...span, end: semicolon.lastIndex } : span;
}
