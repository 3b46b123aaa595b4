import { expect, test } from "vitest";
import { Grammar } from "../../src/syntax/grammar.js";
import { inState, parseText, samples, shape } from "./support.js";

function tree(text) {
  const { file, diagnostics } = parseText(text);
  expect(diagnostics.map((diagnostic) => diagnostic.message)).toEqual([]);
  return shape(file);
}
const body = (text) => tree(inState(text)).protocols[0].states[0].body;

test("the grammar passes chevrotain's validation", () => {
  expect(() => new Grammar({ validate: true })).not.toThrow();
});

test("every sample parses, but for those with a syntax error", () => {
  for (const { name, text } of [...samples("specs"), ...samples("test/conformance/rules")]) {
    const codes = parseText(text).diagnostics.map((diagnostic) => diagnostic.code);
    expect(codes, name).toEqual(name.startsWith("syntax--") ? ["syntax"] : []);
  }
});

test("types", () => {
  const [{ type }] = tree(`type T = { from?: int(-3..)[][], b: "x" | "\\u00e9", c: U, d: int(..0), e: {}, }`).types;
  expect(type.fields).toMatchObject([
    { name: "from", optional: true, type: { kind: "list", of: { kind: "list", of: { min: -3, max: undefined } } } },
    { optional: false, type: { kind: "enum", values: ["x", "é"] } },
    { type: { kind: "named", name: "U" } },
    { type: { kind: "int", min: undefined, max: 0 } },
    { type: { kind: "record", fields: [] } },
  ]);
});

test("imports and roles", () => {
  const file = tree(`import { call, T, } from "./a b.psc"; subprotocol P(service A, G[2..],) { final X, Y, }`);
  expect(file.imports).toEqual([{ names: ["call", "T"], path: "./a b.psc" }]);
  expect(file.protocols[0]).toMatchObject({
    kind: "subprotocol",
    roles: [
      { name: "A", service: true, size: undefined },
      { name: "G", service: false, size: 2 },
    ],
    finals: [{ name: "X" }, { name: "Y" }],
  });
});

test("transitions", () => {
  const [guarded, timed] = body(`
    when 2 * count(G - a - b) >= 3 and 1 < count(G): any m in G vote to {A, B} and picks some W[2..] in G -> T;
    after 2m: A decides to one w in G then A decides state -> T`).transitions;
  expect(guarded.trigger.tests).toMatchObject([
    { left: { times: 2, of: { left: { kind: "difference" }, right: { name: "b" } } }, operator: ">=" },
    { left: { times: 1, of: undefined }, operator: "<", right: { times: 1, of: { name: "G" } } },
  ]);
  expect(guarded.events).toMatchObject([
    { sender: "m", anyOf: { name: "G" }, acts: [{ to: { kind: "union" } }, { pick: { name: "W", size: 2 } }] },
  ]);
  expect(timed.trigger.duration.milliseconds).toBe(120_000);
  expect(timed.events).toMatchObject([
    { acts: [{ kind: "send", message: "decides", to: { kind: "pick", size: undefined } }] },
    { acts: [{ kind: "decides", word: "state" }] },
  ]);
});

test("calls and dialogues", () => {
  expect(body("call Q(A)").continuations).toBeUndefined();
  expect(body("call Q(A) and R(A, B) { (X, _) -> T; _ -> U }").continuations).toEqual([
    { ending: { kind: "tuple", of: [{ kind: "final", name: "X" }, { kind: "wildcard" }] }, target: "T" },
    { ending: { kind: "wildcard" }, target: "U" },
  ]);
  expect(
    body("each m in G with H within 5ms { H a to m then { m b to H into Y after 1s: H c to m } } -> T"),
  ).toMatchObject({
    within: { milliseconds: 5 },
    dialogue: { opening: { sender: "H" }, branches: [{ into: "Y" }, { after: { milliseconds: 1000 } }] },
  });
  expect(body("each m in G with H { call Q(m, H) { X into Y } } -> T").dialogue.sorts).toEqual([
    { final: "X", into: "Y" },
  ]);
});

test.each([
  ["a or b and c implies d implies e", "((a or (b and c)) implies (d implies e))"],
  ["not a and b and c", "(((not a) and b) and c)"],
  ["always R knows once P.s or sent to", "((always (knows s)) or to)"],
  ["possibly (a or R got m)", "(possibly (a or m))"],
])("%s binds as %s", (formula, expected) => {
  const show = (f) =>
    f.left
      ? `(${show(f.left)} ${f.kind} ${show(f.right)})`
      : f.of
        ? `(${f.kind} ${show(f.of)})`
        : (f.state ?? f.message);
  expect(show(tree(`protocol P(A) { property X: ${formula} }`).protocols[0].properties[0].formula)).toBe(expected);
});

test("spans, documentation and comments", () => {
  const text = "/// One\n///  two\n// not this\nmessage m(/* nor this */ a: int) //// nor this\nmessage n";
  const { file, comments } = parseText(text);
  expect(file.messages.map(({ doc, span }) => [doc, text.slice(span.start, span.end)])).toEqual([
    ["One\n two", "message m(/* nor this */ a: int)"],
    [undefined, "message n"],
  ]);
  expect(comments.map((comment) => comment.kind)).toEqual(["doc", "doc", "line", "block", "line"]);
});

test.each([
  ["a byte order mark", (text) => `\ufeff${text}`],
  ["CRLF", (text) => text.replaceAll("\n", "\r\n")],
  ["CR", (text) => text.replaceAll("\n", "\r")],
  ["tabs", (text) => text.replaceAll("  ", "\t")],
  ["no-break spaces", (text) => text.replaceAll(" ", "\u00a0")],
  ["decomposed accents", (text) => text.normalize("NFD")],
])("a file with %s gives the same tree", (_, save) => {
  const text = `/// Un café\n${inState("Élève prêt to 先生 -> 한글 // done")}`;
  expect(tree(save(text))).toEqual(tree(text));
});
