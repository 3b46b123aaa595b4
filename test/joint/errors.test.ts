import { describe, expect, test } from "vitest";
import { fixed, lowered, protocol, stepsOf, textOf } from "./support.js";

const callee = "subprotocol Q(X, Y) { initial state S { X a to Y -> Yes; X b to Y -> No } final Yes, No }";
const start = (body: string, more = "") => protocol(`initial state S { ${body} } ${more} final Done`) + callee;
const errors = (text: string, files = {}) => lowered(text, files).diagnostics.filter(({ code }) => code !== "unused");
const places = (text: string, files = {}) => errors(text, files).map(({ code, span }) => `${code} ${textOf(span)}`);
const step = "A a to B -> Done";

test.each([
  [start("A a to Z -> Done"), "unknown-name Z"],
  [start("A a to B -> Gone"), "unknown-name Gone"],
  [start("call Missing(A, B)"), "unknown-name Missing"],
  [start("call Q(A, B) { Maybe -> Done }"), "unknown-name Maybe"],
  [start("each m in G with A { call Q(A, m) { Maybe into T } } -> Done"), "unknown-name Maybe"],
  [start("each m in G with Hub { A a to m } -> Done"), "unknown-name Hub"],
  [start("when count(Z) > 1: A a to B -> Done"), "unknown-name Z"],
  [start("A a to w and picks one w in G -> Done"), "unknown-name w"],
  [start("each m in G with A { A a to m } -> T", "state T { A b to m -> Done }"), "unknown-name m"],
  [start("A a to B -> T", "state T among {A, w} { A b to one w in G -> Done }"), "unknown-name w"],
  [start("A a to Z -> Done; initial state T { call Q(A, B) { _ -> Done } }"), "unknown-name Z"],
  [start(step, "state Spare { A a to Z -> Done }"), "unknown-name Z"],
  [start(step, "property N: always Nowhere"), "unknown-name Nowhere"],
  [start(step, "property N: Q.Done"), "unknown-name Done"],
  [start(step, "property N: Z knows Done"), "unknown-name Z"],
  [start(step, "property N: A got z"), "unknown-name z"],
  ["message m(x: Missing[])", "unknown-name Missing"],
  [start("A a to one B in G -> Done"), "duplicate-name B"],
  [start("each m in G with A { m a to A into K } -> Done"), "duplicate-name K"],
  [start(step, "state T { initial state S { A a to B -> Done } }"), "duplicate-name S"],
  [start(step, "property N: Done; property N: S"), "duplicate-name N"],
  [start(step) + callee, "duplicate-name Q"],
  [protocol(`initial state S { ${step} } final Done`, "A, B, A"), "duplicate-name A"],
  ["message m(x: int, x: bool)", "duplicate-name x"],
  ['type T = "x" | "x"', 'duplicate-name "x"'],
  ["type T = int(3..2)", "invalid int(3..2)"],
  ["type T = { next: U }; type U = { back: T }", "invalid T"],
  [protocol("final Done"), "invalid P"],
  [start(`state T { ${step} }`), "invalid S"],
  [start(step, `initial state T { ${step} }`), "invalid T"],
  [start("G a to B -> Done"), "invalid G"],
  [start("A a to {A} -> Done"), "invalid {A}"],
  [start("any m in G a to m -> Done"), "invalid m"],
  [start("call Q(A, G) { _ -> Done }"), "invalid G"],
  [start("call Q(A, {B, C}) { _ -> Done }"), "invalid {B, C}"],
  [start("call Q(A, B) { (Yes, No) -> Done }"), "invalid (Yes, No)"],
  [start("call Q(A, B) and Q(A, C) { Yes -> Done }"), "invalid Yes"],
  [start("call Q(A, B) and Q(A, C)"), "invalid call Q(A, B) and Q(A, C)"],
  [start("each m in K with G { m a to G } -> Done"), "invalid G"],
  [start("each m in G with A { m a to {A, B} } -> Done"), "invalid B"],
  [start("each m in G with A { call Q(B, m) } -> Done"), "invalid B"],
  [start("each m in G with A { A a to one m in m } -> Done"), "invalid m"],
  [start("each m in G with A { call Q(A, m) { Yes into T; Yes into U } } -> Done"), "invalid Yes into U"],
  [start("each m in G with A { after 1s: A a to m; after 2s: A b to m } -> Done"), "invalid after 2s"],
  [start("A a to one w in G -> T; A b to some w[1..] in G -> T", "state T { w c to A -> Done }"), "invalid w"],
])("one cause, one finding: %#", (text, place) => {
  expect(places(text)).toEqual([place]);
  expect(errors(text)[0]?.help).toBeTruthy();
  expect(lowered(text).joint).toBeUndefined();
});

test.each([
  "type T = { next?: T, all: T[] }",
  start("call Q({A}, B)"),
  start("A a to B -> Done; initial state T { call Q(A, B) { _ -> Done } }"),
  start("each m in G with A { A a to one x in m then { x b to A into T } } -> U", "state U { A c to T -> Done }"),
  start(step, "state Spare { w a to B -> Done } state Other { A a to one w in G -> Done }"),
  start("call Q(A, B) { _ -> Done }", "property N: always (Q.Yes implies once S)"),
])("accepts %#", (text) => expect(places(text)).toEqual([]));

test("parallel calls need a hub", () => {
  const text = start("A picks one w in G then A a to B -> T", "state T { call Q(A, B) and Q(C, w) { _ -> Done } }");
  expect(errors(text).map(({ message }) => message)).toEqual([expect.stringContaining("must share one agent")]);
});

test.each([
  "message request\nprotocol P(A, B) { initial state S { A reqest to B -> Done } final Done }",
  protocol("initial state S { Buyer a to Seler -> Done } final Done", "Buyer, Seller"),
  start("A a to B -> done"),
  "message m(x: strng)",
  "type T = int(3..2)",
  protocol(`state S { ${step} } final Done`),
  start("G a to B -> Done"),
])("the fix repairs %#", (text) => expect(places(fixed(errors(text)[0]!))).toEqual([]));

test("an unbound name comes with the path that skips its binder", () => {
  const text = start(
    "A a to one w in G -> T; A b to B then B c to A -> T",
    "state T { A a to w -> Done; A b to w -> S }",
  );
  expect(errors(text).map((error) => stepsOf(error))).toEqual([["A b to B", "B c to A"]]);
});

describe("unused", () => {
  const unused = (text: string, files = {}) => lowered(text, files).diagnostics.map(({ span }) => textOf(span));
  const user = "protocol P(A, B, C) { initial state S { A a to B -> Done } final Done }";

  test("covers imports, types, messages and roles", () => {
    const text = `import { a, z } from "lib"; type Self = Self[]; type Held = int; message m(x: Held); ${user}`;
    expect(unused(text, { lib: "message a; message z; message spare" })).toEqual(["z", "Self", "m", "C"]);
  });
  test("spares a library", () => expect(unused("type T = int; message m")).toEqual([]));
  test("waits for errors to be mended", () => expect(unused(`message aa; ${user}`)).toEqual(["a"]));
  test("removes a declaration with its semicolon", () => {
    expect(fixed(lowered(`message m; message a; ${user}`).diagnostics[0]!)).toBe(` message a; ${user}`);
  });
});

describe("imports", () => {
  const wrapper = (name: string) =>
    `message a; message b; ${callee} subprotocol ${name}(X, Y) { initial state S { call Q(X, Y) } final Yes, No }`;

  test("keep apart protocols of one name, and leave out those never called", () => {
    const { joint, sources } = lowered(
      `import { One } from "one"; import { Two, Q } from "two"
       protocol P(A, B) { initial state S { call One(A, B) { _ -> T } } state T { call Two(A, B) } final Yes, No }`,
      { one: `${wrapper("One")} protocol Idle(A) { initial state S { A decides x -> S } }`, two: wrapper("Two") },
    );
    expect(joint?.protocols.map(({ name }) => name)).toEqual(["P", "One", "Two", "Q", "Q"]);
    expect(sources.map(({ path }) => path)).toEqual(["main.psc", "one", "two"]);
  });
  test("read a shared file once", () => {
    const files = { l: 'import { T } from "t"; message l(x: T)', t: "type T = int" };
    expect(lowered('import { l } from "l"; import { T } from "t"', files).sources).toHaveLength(3);
  });
  test.each([
    ["an unreadable file", {}, 'main.psc invalid "lib"'],
    ["a cycle", { lib: 'import { x } from "main.psc"; type T = int', "main.psc": "" }, 'lib invalid "main.psc"'],
    ["a missing name", { lib: "type U = int" }, "main.psc unknown-name T"],
    ["a name only passed on", { lib: 'import { T } from "t"', t: "type T = int" }, "main.psc unknown-name T"],
    ["an error in the file", { lib: "type T = Nothing" }, "lib unknown-name Nothing"],
    ["a malformed file", { lib: "type T = ?" }, "lib syntax ?"],
    ["a clash", { lib: "type T = int; message T" }, "main.psc duplicate-name T"],
  ])("report %s once", (_, files, place) => {
    const found = errors('import { T } from "lib"; message T(x: T)', files);
    expect(found.map(({ code, span }) => `${span.source.path} ${code} ${textOf(span)}`)).toEqual([place]);
  });
});
