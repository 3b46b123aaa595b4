// Set expressions over agents' names.
import type { Word } from "../syntax/tree.js";
import type { AgentSet } from "./model.js";

/** Whether the set holds an agent that belongs to exactly `names`. */
export function contains(set: AgentSet, names: { has(name: string): boolean }): boolean {
  switch (set.kind) {
    case "name":
      return names.has(set.name.text);
    case "union":
      return set.of.some((part) => contains(part, names));
    case "difference":
      return contains(set.left, names) && !contains(set.right, names);
  }
}

/** Every name that the set mentions, in the order written. */
export function wordsOf(set: AgentSet): Word[] {
  switch (set.kind) {
    case "name":
      return [set.name];
    case "union":
      return set.of.flatMap(wordsOf);
    case "difference":
      return [...wordsOf(set.left), ...wordsOf(set.right)];
  }
}

/** The parts of a union, with nested braces opened. */
export function termsOf(set: AgentSet): AgentSet[] {
  return set.kind === "union" ? set.of.flatMap(termsOf) : [set];
}

/** The set as an author would write it. */
export function printSet(set: AgentSet): string {
  switch (set.kind) {
    case "name":
      return set.name.text;
    case "union":
      return `{${set.of.map(printSet).join(", ")}}`;
    case "difference":
      return `${printSet(set.left)} - ${printSet(set.right)}`;
  }
}

/** The same text for sets that differ only in order, repeats and braces. */
export function setKey(set: AgentSet): string {
  const keys = termsOf(set).map((term) =>
    term.kind === "difference" ? `(${setKey(term.left)}-${setKey(term.right)})` : printSet(term),
  );
  return [...new Set(keys)].sort().join(",");
}

/** The names that can add members to the set: all but those that it takes away. */
export function sourcesOf(set: AgentSet): Word[] {
  return termsOf(set).flatMap((term) => (term.kind === "difference" ? sourcesOf(term.left) : wordsOf(term)));
}

/** The set of one name. */
export function setOf(name: Word): AgentSet {
  return { kind: "name", name, span: name.span };
}
