// Where each thing that gets a line of its own begins.
import { is, type Token } from "../syntax/tokens.js";
import type * as tree from "../syntax/tree.js";

/** `data` has fields, whose braces are padded. */
export type ItemKind = "protocol" | "data" | "property" | "other";

/** By the offset of the item's first token. */
export function itemsOf(file: tree.File, tokens: readonly Token[]): Map<number, ItemKind> {
  const items = new Map<number, ItemKind>();
  const keywords = new Map<number, Token>();
  tokens.forEach((token, index) => {
    if (is(token, "call") || is(token, "final")) keywords.set(tokens[index + 1]?.startOffset ?? -1, token);
  });
  const add = (kind: ItemKind, list: readonly { readonly span: { readonly start: number } }[]): void => {
    for (const { span } of list) items.set(span.start, kind);
  };
  const addKeywordBefore = (start: number): void => {
    const token = keywords.get(start);
    if (token) items.set(token.startOffset, "other");
  };
  const addStates = (states: readonly tree.State[]): void => {
    add("other", states);
    for (const { body } of states) {
      if (body.kind === "choice") {
        addStates(body.states);
        add("other", [...body.transitions, ...body.interrupts]);
      } else if (body.kind === "call") add("other", [body, ...(body.continuations ?? [])]);
      else if (body.dialogue.kind === "call") {
        add("other", [body, ...body.dialogue.sorts]);
        addKeywordBefore(body.dialogue.invoke.span.start);
      } else add("other", [body, ...(body.dialogue.opening ? [body.dialogue.opening] : []), ...body.dialogue.branches]);
    }
  };
  add("data", [...file.imports, ...file.types, ...file.messages]);
  add("protocol", file.protocols);
  for (const { types, messages, states, finals, properties } of file.protocols) {
    add("data", [...types, ...messages]);
    add("property", properties);
    addStates(states);
    for (const { span } of finals) addKeywordBefore(span.start);
  }
  return items;
}
