import { expect, test } from "vitest";
import { levels } from "../../src/diagnostics/diagnostic.js";
import { compile, explain, verify } from "../../src/index.js";

test.each(Object.keys(levels))("the example for %s fails with it, and its repair passes", (code) => {
  const { description, language, failing, repaired } = explain(code);
  const codesOf = (text) => {
    const source = { path: `example.${language}`, text };
    return (language === "psc" ? compile : verify)(source).findings.map((one) => one.code);
  };
  expect(description).toMatch(/\. .*\.$/);
  expect(codesOf(failing)).toContain(code);
  expect(codesOf(repaired)).toEqual([]);
});
