// The parts of a specification that edits choose among, and how a stretch of its text is replaced.
import type { Span } from "../../../src/diagnostics/source.js";
import type * as tree from "../../../src/syntax/tree.js";
import { parsed } from "../../reference/parsed.js";
import type { Dice } from "../../reference/random/dice.js";

/** Gives nothing if the specification has no place for it. */
export type Edit = (parts: Parts, dice: Dice) => string | undefined;
export type Replacement = readonly [Pick<Span, "start" | "end">, string];

export const textOf = ({ span: { source, start, end } }: tree.Located) => source.text.slice(start, end);
export const before = ({ span: { start } }: tree.Located) => ({ start, end: start });
export const after = ({ span: { end } }: tree.Located) => ({ start: end, end });

function nodesIn(node: object): tree.Located[] {
  const children = Object.entries(node).filter(
    ([key, child]) => !["span", "head", "source"].includes(key) && child instanceof Object,
  );
  return [...("span" in node ? [node as tree.Located] : []), ...children.flatMap(([, child]) => nodesIn(child))];
}

export class Parts {
  readonly file: tree.File;

  constructor(readonly text: string) {
    this.file = parsed(text);
  }

  /** The nodes that have all these keys. */
  all<Node>(keys: (keyof Node & string)[], within: object = this.file): Node[] {
    return nodesIn(within).filter((node) => keys.every((key) => key in node)) as Node[];
  }

  states = (within?: object) => this.all<tree.State>(["body"], within);
  transitions = (within?: object) => this.all<tree.Transition>(["events"], within);
  /** Those that are no interrupts. */
  ordinary = () => this.states().flatMap(({ body }) => (body.kind === "choice" ? body.transitions : []));
  events = () => this.all<tree.Event>(["acts"]);
  durations = () => this.all<tree.Duration>(["milliseconds"]);
  messages = () => this.all<tree.Message>(["stream"]);
  fields = () => this.all<tree.Field>(["optional"]);
  /** Messages and records. */
  holders = () => this.all<tree.Message | Extract<tree.Type, { kind: "record" }>>(["fields"]);
  types = () => [this.file, ...this.file.protocols].flatMap(({ types }) => types);
  roles = () => this.file.protocols.flatMap(({ roles }) => roles);

  kind<Node extends { kind: string }, Kind extends Node["kind"]>(kind: Kind) {
    return this.all<Node>(["kind"]).filter((node) => node.kind === kind) as (Node & { kind: Kind })[];
  }

  replaced(...replacements: Replacement[]): string {
    return replacements
      .toSorted(([a], [b]) => b.start - a.start)
      .reduce((text, [{ start, end }, by]) => text.slice(0, start) + by + text.slice(end), this.text);
  }

  /** Wherever the words stand. */
  renamed(names: ReadonlyMap<string, string>): string {
    return this.text.replace(/"[^"\n]*"|\w+/g, (word) => names.get(word) ?? word);
  }

  /** A word that the text lacks. */
  fresh(stem: string): string {
    let number = 1;
    while (this.text.includes(stem + number)) number++;
    return stem + number;
  }

  withField(holder: ReturnType<Parts["holders"]>[number], field: string, dice: Dice): string {
    if (holder.fields.length > 0)
      return dice.chance(0.6)
        ? this.replaced([before(dice.one(holder.fields)), `${field}, `])
        : this.replaced([after(holder.fields.at(-1)!), `, ${field}`]);
    return this.withFields(holder, [field]);
  }

  withFields(holder: ReturnType<Parts["holders"]>[number], fields: readonly string[]): string {
    if (!("stream" in holder)) return this.replaced([holder.span, `{ ${fields.join(", ")} }`]);
    return this.replaced([{ start: holder.name.span.end, end: holder.span.end }, `(${fields.join(", ")})`]);
  }
}

/** An edit of one of some parts. */
export function atOne<Part>(
  choices: (parts: Parts) => readonly Part[],
  edit: (part: Part, parts: Parts, dice: Dice) => string | undefined,
): Edit {
  return (parts, dice) => {
    const all = choices(parts);
    return all.length > 0 ? edit(dice.one(all), parts, dice) : undefined;
  };
}
