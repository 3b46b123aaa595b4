import { expect, test } from "vitest";
import { judge } from "./judge.js";
import { parsed } from "./parsed.js";

/** `R` is entered by an event from K to all. */
const around = (region: string, rest = "") => `stream message s
protocol P(K, A, B, G[1..]) {
  initial state Start { K go to {A, B, G} -> R }
  state R ${region}
  ${rest}
  final Done
}
subprotocol Q(X, Y) {
  initial state S { interrupt X stop to Y -> Over; Y answer to X -> Over }
  final Over
}`;
const END = "K end to A -> Done";
const POLL = "each m in G with K within 1s { K ask to m } -> Done";

test.each([
  ["", `with K { interrupt A stop to K -> Done; ${END} }`],
  ["", "{ interrupt K stop to A -> Done }"],
  ["dead-end", "{ interrupt when failed(A): K stop to B -> Done }"],
  ["no-exit", "{ interrupt when failed(A): K stop to B -> Done; K again to B -> R }"],
  ["bypassed-keeper", `{ interrupt K s to A -> Done; ${END} }`],
  ["bypassed-keeper", `with K { interrupt A stop to {K, B} -> Done; ${END} }`],
  [
    "bypassed-keeper",
    "{ interrupt A stop to K -> Done; initial state S { each m in G with K { K ask to m } -> Done } }",
  ],
  ["blind", `with K { interrupt A stop to K -> Done; K again to B -> R; ${END} }`],
  [
    "overlap",
    `{ interrupt when failed(A): K a to B -> Done; interrupt when failed({A, G}): K b to B -> Done; ${END} }`,
  ],
  ["too-few", `{ interrupt K stop to some T[2..] in G -> Done; ${END} }`],
  ["nondeterministic", `{ interrupt ${END}; K ask to B then ${END} }`],
  ["dropped-recipient", `{ interrupt when failed(A): K sorry to A -> Done; ${END} }`],
  ["dropped-recipient", `{ interrupt K stop to G -> Done; initial state S { ${POLL} } }`],
  ["invalid", `{ interrupt K stop to A -> Done; interrupt A quit to K -> Done; ${END} }`],
  ["invalid", `with K { interrupt when failed(B): A sorry to K -> Done; ${END} }`],
  [
    "invalid",
    "{ interrupt K stop to A -> Done; initial state S { call Q(A, K) { _ -> T } } state T { K end to A -> Done } }",
  ],
  [
    "hidden-choice",
    "{ interrupt K stop to B -> Done; initial state S { A decides left -> L; A decides right -> M } state L { A m to K -> R } state M { A m to K -> S } }",
  ],
  [
    "left-waiting",
    `{ interrupt K decides a -> Done; interrupt K decides b -> T; ${END} }`,
    "state T { K undo to B -> Done }",
  ],
  ["", `{ interrupt K decides b -> T; ${END} }`, "state T { K undo to B -> Done }"],
])("%s: %s", (code, region, rest = "") => {
  const { codes } = judge(parsed(around(region, rest)), { extra: 1 });
  codes.delete("unreachable-state");
  expect([...codes]).toEqual(code ? expect.arrayContaining([code]) : []);
});
