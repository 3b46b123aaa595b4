import { readFileSync, readdirSync } from "node:fs";
import { parse } from "../../src/syntax/parse.js";

export const parseText = (text) => parse({ path: "a.psc", text });

export const inState = (body) => `protocol P(A, B) {\n  state S {\n    ${body}\n  }\n}\n`;

export const samples = (folder) =>
  readdirSync(folder)
    .filter((name) => name.endsWith(".psc"))
    .map((name) => ({ name, text: readFileSync(`${folder}/${name}`, "utf8") }));

/** The tree without places, and with each word as its text. */
export function shape(node) {
  if (Array.isArray(node)) return node.map(shape);
  if (typeof node !== "object") return node;
  if ("text" in node) return node.text;
  const entries = Object.entries(node).filter(([key]) => !["span", "head", "source"].includes(key));
  return Object.fromEntries(entries.map(([key, value]) => [key, shape(value)]));
}
