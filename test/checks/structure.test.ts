// The rules that need no views: reachability, sizes and sets.
import { describe, expect, test } from "vitest";
import { findings, fixed, protocol, stepsOf, textOf } from "../joint/support.js";

const library = `
  subprotocol Q(X, Y) { initial state S { X a to Y -> Yes; X b to Y -> No } final Yes, No }
  subprotocol Endless(X, Y) { initial state S { X a to Y -> S } }
  subprotocol Tell(X, Ys[0..]) { initial state S { each y in Ys with X { X a to y } -> Told } final Told }
  subprotocol Meet(X, Ys[2..]) { initial state S { X a to Ys -> Done } final Done }`;
const spec = (start: string, more = "") => protocol(`initial state S { ${start} } ${more} final Done`) + library;
const places = (text: string, code: string) => findings(text, code).map(({ span }) => textOf(span));

const cases: Record<string, [string, string[]][]> = {
  nondeterministic: [
    [spec("A a to {B, C} -> Done; A a to {C, B} -> S"), ["A a to {C, B}"]],
    [spec("A a to B then B a to A -> Done; A a to B then B b to A -> Done"), ["A a to B"]],
    [spec("A a to B -> S; A a to B -> Done; initial state T { A b to B -> U } state U { }"), ["A a to B"]],
    [spec("each m in G with A { m a to A into Y; m a to A } -> Done"), ["m a to A"]],
    [spec("A a to B then B a to A -> Done; after 1s: A a to B then B a to A -> Done"), []],
    [spec("A a to B -> Done", "state Spare { A a to B -> S; A a to B -> Done }"), []],
  ],
  "unreachable-state": [
    [spec("A a to B -> Done", "state Outer { initial state Inner { A a to B -> Done } }"), ["Outer"]],
    [spec("A a to B -> V", "state T { initial state U { } state V { A a to B -> Done } }"), ["U"]],
    [spec("call Q(A, B) and Q(A, C) { (Yes, _) -> Done; (No, _) -> Done; _ -> T }", "state T { }"), ["T"]],
    [spec("each m in G with A { call Endless(A, m) } -> Done"), ["Done"]],
    [spec("each m in K with A { call Endless(A, m) } -> Done"), []],
    [spec("each m in G with A within 1s { call Endless(A, m) } -> Done"), []],
  ],
  "dead-end": [
    [spec("any m in K a to A -> Done"), ["S"]],
    [spec("any m in G a to one w in G -> Done"), ["S"]],
    [spec("when count(K) > 0: A a to B -> Done; otherwise: A b to one w in K -> Done"), ["S"]],
    [spec("each m in G with A { A a to m then { } } -> Done"), ["S"]],
    [spec("when count(K) == 0: A a to B -> Done; otherwise: A b to one w in K -> Done"), []],
    [
      spec("when count(K) > 0: A a to B -> T; otherwise: A b to B -> Done", "state T { any m in K a to A -> Done }"),
      [],
    ],
    [spec("A a to B then B a to one w in K -> Done"), []],
  ],
  "no-exit": [
    [
      spec(
        "A a to B -> T; A b to B -> Done",
        "state T { A a to B -> U } state U { A a to B -> V } state V { B a to A -> U }",
      ),
      ["U"],
    ],
    [spec("A a to B -> T", "state T { call P(B, A, C, G, K) }"), ["S"]],
    [spec("each m in K with A { call Endless(A, m) } -> Done"), ["Endless(A, m)"]],
    [spec("call Q(A, B) and Endless(A, C) { _ -> Done }"), ["Endless(A, C)"]],
    [spec("call R(A, B)") + "subprotocol R(X, Y) { initial state L { X a to Y -> L } final Done }", ["L"]],
    [spec("each m in G with A within 1s { call Endless(A, m) } -> Done"), []],
    [spec("A a to B -> S; A b to B -> T", "state T { }"), []],
    [spec("call Q(A, B) { Yes -> S }"), []],
  ],
  "empty-loop": [
    [spec("call Tell(A, K) { _ -> T }", "state T { call Tell(A, K) { _ -> S } }"), ["S"]],
    [spec("call Tell(A, K) and Tell(A, G) { _ -> S }"), ["S"]],
    [spec("each m in G with A within 1s { m a to A } -> S"), ["S"]],
    [spec("each m in G with A { call Tell(A, m) } -> S"), ["S"]],
    [spec("call Tell(A, K) and Q(A, B) { _ -> S }"), []],
    [spec("each m in K with A { A a to m } -> T", "state T { A decides again -> S }"), []],
  ],
  "unhandled-exit": [
    [spec("call Q(A, B)", "final Yes"), ["Q(A, B)"]],
    [spec("call Q(A, B) and Q(A, C) { (Yes, _) -> Done; (_, Yes) -> Done }"), ["S"]],
    [spec("call R(A, B)") + "subprotocol R(X, Y) { initial state L { X a to Y -> Done } final Done, Never }", []],
  ],
  "too-few": [
    [spec("A picks one w in G -> T", "state T { call Meet(A, {B, G} - w) }"), ["{B, G} - w"]],
    [spec("A a to B then any m in K a to A -> Done"), ["K"]],
    [spec("A a to B then B a to one w in K then B b to one v in K -> Done"), ["K"]],
    [spec("call Meet(A, {B, G})"), []],
    [spec("when count(K) >= 1: A a to B then B a to one w in K -> Done"), []],
  ],
  overlap: [
    [spec("call Q(A, A) { _ -> Done }"), ["A"]],
    [spec("A a to G and b to one w in G -> Done"), ["b to one w in G"]],
    [spec("call Q(A, B) and Q(A, B) { _ -> Done }"), ["B"]],
    [spec("any h in G a to G -> T", "state T { each m in G with h { call Q(h, m) } -> Done }"), ["G"]],
    [spec("A a to {A, B} and b to {A, C} -> Done"), []],
    [spec("A picks one w in G and picks one v in G - w -> T", "state T { call Q(w, v) { _ -> Done } }"), []],
  ],
  outsider: [
    [spec("A a to one w in G -> T", "state T among {A, w} { A b to G -> T; A c to G -> Done }"), ["b to G"]],
    [spec("A a to B -> T", "state T among {A, B} { each m in G with A { A b to m } -> Done }"), ["b to m"]],
    [spec("A a to one w in G -> T", "state T among {A, G} { A b to w -> T }"), []],
  ],
};

describe.each(Object.entries(cases))("%s", (code, rows) => {
  test.each(rows)("case %#", (text, expected) => expect(places(text, code)).toEqual(expected));
});

test.each([
  ["dead-end", spec("A a to B -> T", "state T { }")],
  ["unhandled-exit", spec("call Q(A, B)")],
  ["overlap", spec("A a to one w in G and b to G -> Done")],
  ["overlap", spec("A picks one w in G -> T", "state T { call Tell(w, G) { _ -> Done } }")],
  ["overlap", spec("any h in G a to G -> T", "state T { each m in G with h { h a to m } -> Done }")],
  ["outsider", spec("A a to B -> T", "state T among {A, B} { A b to C -> T }")],
])("the fix repairs %s", (code, text) => expect(places(fixed(findings(text, code)[0]!), code)).toEqual([]));

test("a run has the fewest events, and goes through calls", () => {
  const text = `${spec("A a to B then A b to B then A c to B -> U; A c to C -> T", "state T { call Q(A, B) { No -> U; _ -> Done } } state U { call R(B, C) }")}
    subprotocol R(X, Y) { initial state Start { X c to Y -> Stuck } state Stuck { } }`;
  expect(stepsOf(findings(text, "dead-end")[0]!)).toEqual([
    "A c to C",
    "call Q(A, B)",
    "  X b to Y",
    "Q ends in No",
    "call R(B, C)",
    "  X c to Y",
  ]);
});

test("an empty loop shows the way round", () => {
  const [finding] = findings(
    spec("each m in K with A { A a to m } -> T", "state T { call Tell(A, K) { _ -> S } }"),
    "empty-loop",
  );
  expect(stepsOf(finding!, 1)).toEqual(["each m in K with A // K is empty", "call Tell(A, K) // ends with no event"]);
});
