import { stripVTControlCharacters } from "node:util";
import { expect, test } from "vitest";
import { toFinding } from "../../src/diagnostics/finding.js";
import { renderFindings } from "../../src/diagnostics/render.js";

function about(text, word) {
  const source = { path: "a.psc", text };
  const find = (part) => ({ source, start: text.indexOf(part), end: text.indexOf(part) + part.length });
  const finding = (more = {}) => toFinding({ code: "blind", message: "C cannot know.", span: find(word), ...more });
  const render = (more = {}, color = false) => renderFindings([finding(more)], { sources: [source], color });
  return { find, finding, render };
}

test.each(["\n", "\r\n", "\r"])("a finding is plain JSON, with lines that end in %j", (newline) => {
  expect(about(["one", "two three", ""].join(newline), "three").finding()).toStrictEqual({
    code: "blind",
    level: "error",
    message: "C cannot know.",
    file: "a.psc",
    line: 2,
    column: 5,
    endLine: 2,
    endColumn: 10,
  });
});

test("all the parts of a finding", () => {
  const { find, render } = about("A go to B\n  C stop to A\n", "C stop");
  const steps = [
    { text: "call Q(A, B)", depth: 0, span: find("A go") },
    { text: "A go to B", depth: 1, span: find("A go"), note: "C does not see this" },
  ];
  const parts = {
    related: [{ span: find("go"), message: "C is left out here" }],
    runs: [
      { title: "One run", steps },
      { title: "Another", steps: [] },
    ],
    help: "Tell C.",
  };
  expect(render(parts)).toBe(`error[blind]: C cannot know.
 --> a.psc:2:3
2 |   C stop to A
  |   ^^^^^^
 --> a.psc:1:3
1 | A go to B
  |   -- C is left out here

  One run:
    1. call Q(A, B)
    2.   A go to B   <- C does not see this

  Another:
    (nothing has happened yet)

  help: Tell C.
`);
  expect(render(parts, true)).toContain("\u001b[");
  expect(stripVTControlCharacters(render(parts, true))).toBe(render(parts));
});

test("the underline allows for tabs, wide characters and combining marks", () => {
  const lines = about("\t先生 e\u0301 買う to", "買う").render().split("\n");
  expect(lines.slice(2, 4)).toEqual(["1 |     先生 e\u0301 買う to", `  | ${" ".repeat(11)}^^^^`]);
});

test("a long line is cut down to the part around the place", () => {
  const [, , line = "", underline = ""] = about(`${"a".repeat(5000)} here ${"b".repeat(5000)}`, "here")
    .render()
    .split("\n");
  expect(line).toMatch(/^1 \| …a+ here b{1,140}…$/);
  expect(underline.indexOf("^^^^")).toBe(line.indexOf("here"));
});

test("control characters stay text", () => {
  const text = about("x // \u001b[2J\u202e", "x").render({ message: "a\u001b[31m\nb", help: "\u0007" });
  expect(text).toContain("x // \\u001b[2J\\u202e");
  expect(text).toContain("a\\u001b[31m\\u000ab");
  expect(text).toContain("help: \\u0007");
});

test("a long run loses its middle", () => {
  const { find, render } = about("x", "x");
  const steps = Array.from({ length: 100 }, (_, i) => ({ text: `step ${i + 1}`, depth: 0, span: find("x") }));
  expect(render({ runs: [{ title: "Run", steps }] })).toMatch(
    /6\. step 6\n +… 80 more steps …\n +87\. step 87\n[^]*100\. step 100\n$/,
  );
});
