import { readFileSync } from "node:fs";

const texts = new Map<string, string>();

/** A file of templates/, with each `{{name}}` filled in. */
export function fill(template: string, values: Readonly<Record<string, string>>): string {
  let text = texts.get(template);
  // A checkout can have either kind of line break, and the output is the same on every machine.
  text ??= readFileSync(new URL(`../../templates/${template}`, import.meta.url), "utf8").replaceAll("\r\n", "\n");
  texts.set(template, text);
  return text.replace(/\{\{(\w+)\}\}/g, (_, name: string) => {
    const value = values[name];
    if (value === undefined) throw new Error(`templates/${template} has no value for ${name}`);
    return value;
  });
}
