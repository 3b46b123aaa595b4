// Identifiers at the top of a generated file. One that is taken gets a `$`, and then a number.

const words = `any arguments as asserts async await bigint boolean break case catch class const continue debugger declare default
  delete do else enum eval export exports extends false finally for function if implements import in infer instanceof interface
  intrinsic keyof let never new null number object package private protected public readonly require return static string super
  switch symbol this throw true try typeof undefined unique unknown var void while with yield
  globalThis NoInfer Object psc Uint8Array __esModule __proto__`;

const reserved = new Set(words.split(/\s+/));

/** Types and values each have their own. */
export class Identifiers {
  private readonly taken = new Set<string>();

  claim(wanted: string): string {
    let name = reserved.has(wanted) ? `${wanted}$` : wanted;
    for (let n = 2; this.taken.has(name); n++) name = `${wanted}$${n}`;
    this.taken.add(name);
    return name;
  }
}

export function uncapitalised(word: string): string {
  const [first = ""] = word;
  return first.toLowerCase() + word.slice(first.length);
}
