import { readFileSync, readdirSync } from "node:fs";

export const pages = [
  "README.md",
  ...readdirSync("docs")
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

/** A fence may name a file after its language. */
export function blocksOf(page: string) {
  const source = readFileSync(page, "utf8");
  return [...source.matchAll(/^```(\w+) ?(.*)\r?\n([^]*?)^```/gm)].map((match) => ({
    place: `${page}:${source.slice(0, match.index).split("\n").length}`,
    language: match[1] ?? "",
    file: match[2] ?? "",
    text: match[3] ?? "",
  }));
}
