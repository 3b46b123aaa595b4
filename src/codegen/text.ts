// TypeScript text. Whatever comes from a specification goes through here, and stays text.
import { isMemoryLow } from "../diagnostics/memory.js";

const WIDTH = 116;

export function quote(text: string): string {
  return JSON.stringify(text).replace(
    /[\u2028\u2029<]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** A property's name, in a type or an object. */
export function key(name: string): string {
  return /^[A-Za-z_$][\w$]*$/.test(name) ? name : quote(name);
}

/** Text for inside a comment. A line that begins with `@` would be a directive to TypeScript or a bundler. */
export function commentText(text: string): string {
  return text
    .replace(/[\u2028\u2029\r]/g, "\n")
    .replace(/\*\//g, "*\\/")
    .replace(/<(?=\/|!--)/g, "<\\")
    .replace(/(^|\W)([@#])(?=ts-|__|license|preserve|internal|jsx| ?source(Mapping)?URL)/g, "$1\\$2\\");
}

export function docComment(text: string | undefined): string {
  if (!text) return "";
  const lines = commentText(text).split("\n");
  return lines.length === 1
    ? `/** ${lines[0]} */\n`
    : `/**\n${lines.map((line) => ` * ${line}`.trimEnd()).join("\n")}\n */\n`;
}

export function union(members: Iterable<string>): string {
  const distinct = [...new Set(members)];
  if (distinct.length === 0) return "never";
  const flat = distinct.join(" | ");
  return distinct.length === 1 || fits(flat, 16)
    ? flat
    : `(\n${distinct.map((member) => indent(`| ${member}`)).join("\n")}\n)`;
}

/** On one line if that fits beside what `margin` columns hold, or else one item to the line. */
export function bracket(open: string, items: readonly string[], separator: string, close: string, margin = 24): string {
  if (isMemoryLow()) throw new RangeError("out of memory");
  if (items.length === 0) return open + close;
  const gap = open.endsWith("{") ? " " : "";
  const flat = open + gap + items.join(`${separator} `) + gap + close;
  if (fits(flat, margin)) return flat;
  // TypeScript allows no comma before a closing angle bracket.
  return `${open}\n${indent(items.join(`${separator}\n`))}${close === ">" ? "" : separator}\n${close}`;
}

export function objectType(members: readonly string[], margin?: number): string {
  return members.length === 0 ? "psc.Empty" : bracket("{", members, ";", "}", margin);
}

export function generic(name: string, parameters: readonly string[], margin?: number): string {
  return bracket(`${name}<`, parameters, ",", ">", margin);
}

/**
 * Data as an expression, indented by `margin` and after `lead` more columns on its first line.
 * `constants` names the objects that are declared elsewhere; undefined fields are left out.
 */
export function literal(value: unknown, constants: ReadonlyMap<unknown, string>, lead = 0, margin = 0): string {
  const inner = (item: unknown, width: number): string =>
    constants.get(item) ?? literal(item, constants, width, margin + 2);
  if (typeof value === "string") return quote(value);
  if (Array.isArray(value))
    return bracket(
      "[",
      value.map((item) => inner(item, 0)),
      ",",
      "]",
      margin + lead,
    );
  if (typeof value !== "object" || value === null) return String(value);
  const fields = Object.entries(value).filter(([, item]) => item !== undefined);
  const items = fields.map(([name, item]) => {
    // Written plainly, this one key would set the prototype.
    const text = name === "__proto__" ? `[${quote(name)}]` : key(name);
    return `${text}: ${inner(item, text.length + 2)}`;
  });
  return bracket("{", items, ",", "}", margin + lead);
}

export function fits(text: string, margin: number): boolean {
  return text.length + margin <= WIDTH && !text.includes("\n");
}

export function indent(text: string): string {
  return `  ${text.replaceAll("\n", "\n  ")}`;
}
