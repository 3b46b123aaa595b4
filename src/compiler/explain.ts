// The catalogue of rules, which is templates/rules.md.
import { fill } from "../codegen/templates.js";
import { levels, type Code, type Level } from "../diagnostics/diagnostic.js";
import { suggest } from "../diagnostics/suggest.js";
import { UsageError } from "./usage-error.js";

export interface Explanation {
  readonly code: Code;
  readonly level: Level;
  /** What it means, why it matters, and how to repair it. The first sentence stands alone. */
  readonly description: string;
  readonly language: "psc" | "ispl";
  readonly failing: string;
  readonly repaired: string;
}

export function explain(code: string): Explanation {
  const codes = Object.keys(levels) as Code[];
  const known = codes.find((one) => one === code);
  if (!known) {
    const meant = suggest(code, codes);
    throw new UsageError(
      `There is no code ${code}. ${meant ? `Did you mean ${meant}?` : `The codes are ${codes.join(", ")}.`}`,
    );
  }
  const section =
    fill("rules.md", {})
      .split(/^## /m)
      .find((text) => text.startsWith(`${code}\n`)) ?? "";
  const [, description = "", language, example = ""] = /\n([^]*?)```(\w+)\n([^]*?)```/.exec(section) ?? [];
  const without = (mark: string): string =>
    example
      .split("\n")
      .filter((line) => !line.startsWith(mark))
      .map((line) => line.slice(1))
      .join("\n");
  return {
    code: known,
    level: levels[known],
    description: description.trim().replaceAll("\n", " "),
    language: language === "ispl" ? "ispl" : "psc",
    failing: without("+"),
    repaired: without("-"),
  };
}
