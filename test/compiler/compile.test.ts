import { expect, test } from "vitest";
import { compile } from "../../src/compiler/compile.js";
import { findings, loader, stepsOf, textOf } from "../joint/support.js";
import { chain, tower } from "./large.js";

const compiled = (text: string, files = {}) => compile({ path: "main.psc", text }, { load: loader(files) });
const codes = (text: string, files = {}) => compiled(text, files).diagnostics.map(({ code }) => code);

test("a syntax error has no follow-on errors", () => {
  const text = "protocol P(A, B) { initial state S { A missing to B } }";
  expect(codes(text)).toEqual(["syntax"]);
  expect(compiled(text)).toMatchObject({ ok: false, analysis: undefined });
});

test("warnings are sorted by place and leave it ok", () => {
  const { ok, diagnostics } = compiled(
    "protocol P(A, B) { initial state S { A m to B -> Done } final Done, Spare } message m; message n",
  );
  expect([ok, ...diagnostics.map(({ span }) => textOf(span))]).toEqual([true, "Spare", "n"]);
});

test("an imported protocol has its errors reported in its file, but not its warnings", () => {
  const lib =
    "message m; message n; subprotocol Q(X, Y) { initial state S { X m to Y -> Stuck } state Stuck { } final Spare }";
  const { diagnostics } = compiled('import { Q } from "lib"; protocol P(A, B) { initial state S { call Q(A, B) } }', {
    lib,
  });
  expect(diagnostics.map(({ code, span }) => `${span.source.path} ${code}`)).toEqual(["lib dead-end"]);
});

test("an import with no loader is an error", () => {
  expect(compile({ path: "main.psc", text: 'import { T } from "lib"' }).diagnostics).toMatchObject([
    { code: "invalid" },
  ]);
});

test("ten thousand states", () => expect(codes(chain(10_000, (_, next) => `A m to B -> ${next}`))).toEqual([]));

test("a thousand protocols", () => expect(codes(tower(1000, 1))).toEqual([]));

test("five hundred files", () => {
  const file = (i: number) => `import { T${i + 1} } from "${i + 1}"; type T${i} = T${i + 1}[]`;
  const files = Object.fromEntries(Array.from({ length: 501 }, (_, i) => [i, i < 500 ? file(i) : "type T500 = int"]));
  expect(compiled(file(0), files)).toMatchObject({ ok: true, sources: { length: 501 } });
});

test("a long run is shown without its middle", () => {
  const [finding] = findings(
    chain(500, (i, next) => (i < 499 ? `A m to B -> ${next}` : "")),
    "dead-end",
  );
  expect(stepsOf(finding!)).toHaveLength(60);
  expect(stepsOf(finding!)).toContain("… 440 more steps");
});

test("a run over calls that multiply is summed up", () => {
  const text = `protocol Top(A, B) { initial state S { call P0(A, B) { _ -> Stuck } } state Stuck { } } ${tower(40, 2)}`;
  expect(stepsOf(findings(text, "dead-end")[0]!)).toEqual([`call P0(A, B) // P0 ends in Done after ${2 ** 40} events`]);
});

test("flattening that would explode is refused", () => {
  const many = (line: (i: number) => string) => Array.from({ length: 800 }, (_, i) => line(i)).join("\n");
  const body = `${many((i) => `A decides d${i} -> S${i}`)} initial ${many((i) => `state S${i} { }`)}`;
  expect(codes(`protocol P(A) { initial state Outer { ${body} } }`)).toEqual(["limit"]);
});
