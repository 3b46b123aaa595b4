import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { levels } from "../../src/diagnostics/diagnostic.js";
import { compile } from "../../src/index.js";
import { blocksOf, pages } from "./pages.js";

// The tutorial shows what `psc` prints for its specification, and its own test compares that.
const specs = pages
  .filter((page) => page !== "docs/tutorial.md")
  .flatMap(blocksOf)
  .filter(({ language }) => language === "psc");

test.each(specs)("the specification at $place gets its verdict", ({ text }) => {
  const expected = /^\/\/ expect: (\S+)/.exec(text)?.slice(1) ?? [];
  const { findings } = compile({ path: "example.psc", text });
  expect([...new Set(findings.map(({ code }) => code))]).toEqual(expected);
});

test("every code is explained", () => {
  const page = readFileSync("docs/checks.md", "utf8");
  expect(Object.keys(levels).filter((code) => !page.includes(`\`${code}\``))).toEqual([]);
});
