import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { compile } from "../../src/compiler/compile.js";
import { inspect } from "../../src/compiler/inspect.js";
import { levels } from "../../src/diagnostics/diagnostic.js";

const files = ["test/conformance/rules", "test/conformance/notices", "test/conformance/interrupts", "specs"].flatMap(
  (folder) =>
    readdirSync(folder)
      .filter((name) => name.endsWith(".psc"))
      .map((name) => `${folder}/${name}`),
);

const aboutRuns = ["blind", "race", "bypassed-keeper", "dropped-recipient", "unknown-recipient"];
const aboutTwoRuns = ["hidden-choice", "left-waiting", "ambiguous-call"];

test.each(files)("%s", (path) => {
  const text = readFileSync(path, "utf8");
  const verdict = /^\/\/ expect: (\S+)/.exec(text)?.[1] ?? "ok";
  const compilation = compile({ path, text });
  const { diagnostics, ok } = compilation;
  expect([...new Set(diagnostics.map(({ code }) => code))]).toEqual(verdict === "ok" ? [] : [verdict]);
  expect(ok).toBe(levels[verdict] !== "error");
  const most = /^\/\/ notices: (\d+)/m.exec(text)?.[1];
  if (most) expect(inspect(compilation).protocols[0]!.notices.length).toBeLessThanOrEqual(Number(most));
  for (const { code, runs, help } of diagnostics.filter(({ code }) => [...aboutRuns, ...aboutTwoRuns].includes(code))) {
    expect(runs).toHaveLength(aboutRuns.includes(code) ? 1 : 2);
    expect(help).toBeTruthy();
  }
});
