import { suggest } from "../../diagnostics/suggest.js";
import { Malformed, type Token } from "./tokens.js";

export function unknown({ text, span }: Token, noun: string, known: Iterable<string>): Malformed {
  const meant = suggest(text, known);
  return new Malformed("unknown-name", span, `There is no ${noun} \`${text}\`.`, meant && `Did you mean \`${meant}\`?`);
}

export function find<T>(known: ReadonlyMap<string, T>, word: Token, noun: string): T {
  const found = known.get(word.text);
  if (found === undefined) throw unknown(word, noun, known.keys());
  return found;
}

export function declare<T>(known: Map<string, T>, { text, span }: Token, noun: string, value: T): T {
  if (known.has(text)) throw new Malformed("duplicate-name", span, `The ${noun} \`${text}\` is declared twice.`);
  known.set(text, value);
  return value;
}
