// The warnings about transitions that cannot be taken, and loops that cannot be left.
import { expect, test } from "vitest";
import { compile } from "../../src/compiler/compile.js";
import { protocol, stepsOf, textOf } from "../joint/support.js";

const library = `
  subprotocol Q(X, Y) { initial state S { X a to Y -> Done } final Done }
  subprotocol Count(X, Ys[0..]) {
    initial state S { when count(Ys) >= 2: X a to Ys -> Enough; otherwise: X b to Ys -> Few }
    final Enough, Few
  }`;

function warnings(code: string, body: string, roles = "A, service B, service C, service G[1..], service K[0..]") {
  const { diagnostics, ok } = compile({ path: "a.psc", text: protocol(`${body} final Done`, roles) + library });
  expect(ok, diagnostics.map(({ message }) => message).join("\n")).toBe(true);
  return diagnostics.filter((diagnostic) => diagnostic.code === code);
}

const call = "initial state In { call Q(A, B) }";
const plain = "state Plain { A c to B -> Done }";

test.each([
  [`A b to B -> Done; ${call}`, ["A b to B -> Done"]],
  [`A b to B -> Done; ${call} ${plain}`, []],
  ["A b to B -> Done; initial state In { each m in G with A { A a to m } -> Done }", ["A b to B -> Done"]],
  ["A b to B -> Done; initial state In { call Q(A, B) and Q(A, C) { _ -> Done } }", ["A b to B -> Done"]],
  ["A b to B -> S; initial state In { A b to B -> Done }", ["A b to B -> S"]],
  [
    "after 1s: A b to B -> S; initial state Mid { A b to B -> Done; initial state In { } }",
    ["after 1s: A b to B -> S"],
  ],
  [`after 1s: A b to B -> Done; ${call} ${plain}`, ["after 1s"]],
  [`after 1s: A b to B -> Done; initial state Mid { ${call} } ${plain}`, ["after 1s"]],
  ["after 1s: A b to B -> Done; initial state In { A a to B then B a to A -> In }", []],
  ["after 1s: A b to B -> Done; initial state In { A a to B -> In } state Unreached { call Q(A, B) }", []],
])("dead-transition in a parent with %s", (body, places) => {
  const found = warnings("dead-transition", `initial state S { ${body} }`);
  expect(found.map(({ span }) => textOf(span).replace(/:$/, ""))).toEqual(places);
});

const waits = (test: string) => `when ${test}: A a to G -> Done; otherwise: A decides wait`;
const poll = "each m in G with A { A a to m then { m a to A into Yes; m b to A into No } }";

test.each([
  [`initial state S { ${waits("count(G) >= 3")} -> S }`, "1 member in `G` and 0"],
  [`initial state S { ${waits("count(G) >= 1")} -> S }`, undefined],
  [`initial state S { ${waits("count(G) < 1000")} -> S }`, "1000 members in `G`"],
  [`initial state S { ${waits("count(G) != 7")} -> S }`, "7 members in `G`"],
  [`initial state S { ${waits("count(G) > count(K)")} -> S }`, "1 member in `G` and 1 member in `K`"],
  [`initial state S { ${waits("count(G) >= 3")} -> S; after 1m: A b to G -> Done }`, undefined],
  [`initial state S { ${waits("count(G) >= 3")} -> T } state T { A b to B -> S }`, "1 member"],
  ["initial state S { A a to one w in K -> Done; after 1s: A b to B -> S }", "1 member in `G` and 0 members in `K`"],
  // Counted afresh in each round, and counted once.
  [`initial state S { ${poll} -> T } state T { ${waits("count(Yes) > count(No)")} -> S }`, undefined],
  [`initial state S { ${poll} -> T } state T { ${waits("count(Yes) > count(No)")} -> T }`, "1 member"],
  [`initial state S { ${poll} -> T } state T { ${waits("count(Yes) >= 2")} -> S }`, "1 member"],
  // The guard is in a callee, or keeps a recursion from its base.
  ["initial state S { call Count(A, G) { Enough -> Done; Few -> S } }", "1 member"],
  ["initial state S { call Count(A, {G, B}) { Enough -> Done; Few -> S } }", undefined],
  [`initial state S { ${waits("count(G) >= 3")} -> T } state T { call P(A, B, C, G, K) }`, "1 member"],
  // A loop that shrinks a group ends.
  [
    `initial state S { A picks some Left[0..] in G -> T }
     state T { when count(Left) == 0: A a to G -> Done; otherwise: A b to one w in Left -> U }
     state U { each m in Left - w with A { A c to m into Left } -> T }`,
    undefined,
  ],
])("forced-loop in %s", (body, sizes) => {
  const messages = warnings("forced-loop", body).map(({ message }) => message);
  expect(messages).toEqual(sizes ? [expect.stringContaining(`With ${sizes}`)] : []);
});

test("a forced loop shows a run that its guards allow, and the count that bars the way out", () => {
  const [found] = warnings(
    "forced-loop",
    `initial state S { when count(G) > 1: A a to B -> T; otherwise: A b to B then A c to B -> T }
     state T { ${waits("count(G) >= 2")} -> T }`,
  );
  expect(stepsOf(found!)).toEqual(["otherwise: A b to B", "A c to B"]);
  expect(found!.related?.map(({ message }) => message)).toEqual([expect.stringContaining("`count(G)` is 1")]);
});

test("a protocol without finals is endless on purpose", () => {
  const text = protocol("initial state S { when count(G) > 1: A a to G -> S; otherwise: A b to G -> S }", "A, G[1..]");
  expect(compile({ path: "a.psc", text }).diagnostics.map(({ code }) => code)).toEqual(["unused"]);
});

test("the search for a loop gives up on a huge number, also where no pick succeeds", () => {
  const body = `initial state S {
    when count(G) >= 1000000000: A picks some T[0..] in G and picks one w in G - G -> Done
    otherwise: A a to B -> Done
    A b to B -> S
  }`;
  expect(warnings("forced-loop", body)).toEqual([]);
});

test("a comment that silences a forced loop is not stale while an error keeps the search from running", () => {
  const body = `// psc-ignore forced-loop: on purpose
    initial state S { ${waits("count(G) >= 3")} -> S } final Done`;
  const codes = (text: string) => compile({ path: "a.psc", text }).diagnostics.map(({ code }) => code);
  expect(codes(protocol(body, "A, G[1..]"))).toEqual(["unused", "unused"]);
  expect(codes(protocol(body.replace("A decides wait", "A b to G then A c to one w in G - G"), "A, G[1..]"))).toEqual([
    "too-few",
  ]);
});
