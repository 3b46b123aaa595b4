import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { analyse } from "../../src/compiler/analyse.js";
import { completionOf } from "../random/completion.js";
import { judge } from "./judge.js";
import { parsed } from "./parsed.js";

function specsIn(folder: string) {
  const url = new URL(folder, import.meta.url);
  const names = readdirSync(url).filter((name) => name.endsWith(".psc"));
  return names.map((name) => ({ name, text: readFileSync(new URL(name, url), "utf8") }));
}

const completionFor = (text: string) => completionOf(analyse({ path: "spec.psc", text }).analysis!.joint);

const MALFORMED = ["syntax", "unknown-name", "duplicate-name", "invalid", "limit"];
const NOT_JUDGED = ["ok", "unused", "property-failed"];

/** An agent that cannot tell whom to address also cannot tell which event to send. */
const FOLLOW_ON: Record<string, string[]> = { "unknown-recipient": ["hidden-choice"] };

describe("the conformance rules", () => {
  const rules = specsIn("../conformance/rules/")
    .map((rule) => ({ ...rule, verdict: /^\/\/ expect: (\S+)/.exec(rule.text)![1]! }))
    .filter(({ verdict }) => !MALFORMED.includes(verdict));

  test.each(rules)("$name", ({ text, verdict }) => {
    const expected = NOT_JUDGED.includes(verdict) ? [] : [verdict, ...(FOLLOW_ON[verdict] ?? [])];
    expect(judge(parsed(text), { extra: 2 }).codes).toEqual(new Set(expected));
  });
});

describe("the conformance cases of notices", () => {
  test.each(specsIn("../conformance/notices/"))("$name", ({ name, text }) => {
    const [verdict = ""] = name.split("--");
    const { codes } = judge(parsed(text), { extra: 2 }, completionFor(text));
    if (NOT_JUDGED.includes(verdict)) expect(codes).toEqual(new Set());
    else expect(codes).toContain(verdict);
    if (/^\/\/ notices: [1-9]/m.test(text)) expect(judge(parsed(text), { extra: 2 }).codes).not.toEqual(new Set());
  });
});

describe("the conformance cases of interrupts", () => {
  // The reference lists every symptom of a cause, and the checker one.
  test.each(specsIn("../conformance/interrupts/"))("$name", ({ name, text }) => {
    const [verdict = ""] = name.split("--");
    const { codes } = judge(
      parsed(text),
      { extra: 1 },
      text.includes("with notices") ? completionFor(text) : undefined,
    );
    if (verdict === "ok") expect(codes).toEqual(new Set());
    else expect(codes).toContain(verdict);
  });
});

describe("the example protocols", () => {
  test.each(specsIn("../../specs/"))("$name is sound", ({ text }) => {
    expect(judge(parsed(text), { extra: 1, depth: 3, states: 300 }, completionFor(text)).codes).toEqual(new Set());
  });
});
