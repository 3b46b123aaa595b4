// Cases of the search that random specifications seldom meet.
import { expect, test } from "vitest";
import { careless } from "../../bench/specs.js";
import { analyse } from "../../src/compiler/analyse.js";
import { isError } from "../../src/diagnostics/diagnostic.js";
import { fixed } from "../joint/support.js";
import { completed } from "./support.js";

const tender = (rest: string) => `message invite; message bid; message a; message b
protocol P(Buyer, Boss, Firms[1..]) with notices {
  initial state Asking {
    each firm in Firms with Buyer within 1m { Buyer invite to firm then { firm bid to Buyer into Bidders } } -> Choosing
  }
  ${rest}
  final Done
}`;

test("after a deadline, those who met it are told through a name that no written event reads any more", () => {
  const { codes, noticesOf } = completed(
    tender(`state Choosing { Buyer a to Boss -> Asked }
  state Asked { Boss a to Buyer then Buyer b to Bidders -> Done; Boss b to Buyer then Buyer decides none -> Done }`),
  );
  expect([codes, noticesOf("P")]).toEqual([[], ["Buyer decides none + Bidders (left-waiting)"]]);
});

test("members that were not picked are told once, since later senders do not know them", () => {
  const { codes, noticesOf } = completed(
    tender(`state Choosing { Buyer picks one best in Bidders and a to Boss -> Asked; Buyer b to Boss -> Done }
  state Asked { Boss a to Buyer then Buyer b to best then best a to Boss -> Done; Boss b to Buyer then Buyer a to Boss -> Done }`),
  );
  expect(codes).toEqual([]);
  expect(noticesOf("P").filter((line) => line.includes("+ Bidders"))).toHaveLength(2);
});

test("members that miss some events get different labels for events with one text", () => {
  const { codes, noticesOf } = completed(
    tender("state Choosing { Buyer a to Bidders -> Done; Boss b to Buyer then Buyer a to Bidders -> Choosing }"),
  );
  expect([codes, noticesOf("P").filter((line) => line.includes("+ Bidders"))]).toEqual([
    [],
    [expect.stringContaining("left-waiting")],
  ]);
});

test("a finding that stands says why, and is the only one", () => {
  const { compilation } = completed(
    tender(`state Choosing { Buyer a to Boss -> Asked }
  state Asked { Boss decides yes then Buyer b to Bidders -> Done; Boss decides no -> Done }`),
  );
  expect(compilation.diagnostics).toMatchObject([
    { code: "left-waiting", message: expect.stringContaining("`Buyer b to Bidders`") },
  ]);
  expect(compilation.diagnostics[0]?.help).toContain("Notices cannot mend this. After a `within`");
});

test("a notice of its own does not hide an empty loop", () => {
  const { codes } = completed(`message a
protocol P(Hub, G[0..]) with notices { initial state S { each m in G with Hub { m a to Hub } -> S } }`);
  expect(codes).toContain("empty-loop");
});

test("a notice is an event of its own only if no written event can carry it", () => {
  const text = (exit: string) => `message a; message b; message c
protocol P(A, B, C) with notices {
  initial state S { A a to C -> Asking }
  state Asking { call Ask(A, B) { Yes -> T; No -> ${exit} } }
  state T { A c to C -> Done }
  state U { A b to B -> Done }
  final Done
}
subprotocol Ask(X, Y) { initial state S { X a to Y -> T } state T { Y b to X -> Yes; Y c to X -> No } final Yes, No }`;
  expect(completed(text("U")).noticesOf("P")).toEqual(["A b to B + C (left-waiting)"]);
  expect(completed(text("Done")).noticesOf("P")).toEqual(["after Asking: A + C (left-waiting)"]);
});

test.each([
  ["blind", "initial state S { A a to B then C b to A -> Done }"],
  ["race", "initial state S { A a to B -> Done; C b to B -> Done }"],
  [
    "hidden-choice",
    "initial state S { A a to B and a to C then C a to A -> Done; A b to B and a to C then C b to A -> Done }",
  ],
  ["left-waiting", "initial state S { A a to C -> T } state T { A a to B -> Done; A b to C -> Done }"],
])("`with notices` is the first repair of %s", (code, body) => {
  const { diagnostics } = completed(`message a; message b\nprotocol P(A, B, C) { ${body} final Done }`).compilation;
  expect(new Set(diagnostics.map((one) => `${one.code}: ${one.fix?.title}`))).toEqual(
    new Set([`${code}: Add \`with notices\` to \`P\``]),
  );
  expect(completed(fixed(diagnostics[0]!)).codes).toEqual([]);
});

test("every finding of a long protocol has that repair, though few repairs are tried", () => {
  const text = careless({ states: 100, roles: 4, reach: 5 }).replace(" with notices", "");
  const { diagnostics } = completed(text).compilation;
  expect(diagnostics.length).toBeGreaterThan(40);
  expect(diagnostics.filter(({ fix }) => fix?.text !== " with notices")).toEqual([]);
});

test("where a notice would give a secret away, the repair is a message that does not", () => {
  const { diagnostics } = completed(`message a; message b; message c; message d
protocol P(A, B, C) {
  initial state S { A a to C -> T }
  state T { A a to B -> Left; A b to B -> Right }
  state Left { A c to C -> Done }
  state Right { B d to A -> Done }
  final Done
  property Unaware: always not C knows sent d
}`).compilation;
  expect(diagnostics.map(({ code }) => code)).toEqual(["left-waiting"]);
  expect(diagnostics[0]?.fix?.title).toBe("Send `b` to `C` too");
});

test("past the stated size the search is refused before it begins", () => {
  const { diagnostics } = analyse({ path: "a.psc", text: careless({ states: 400, roles: 200, reach: 5 }) });
  const errors = diagnostics.filter(isError).map(({ code, message }) => `${code}: ${message}`);
  expect(errors).toEqual([expect.stringMatching(/^limit: .* limited to 100000 pairs/)]);
});

test("a search that is postponed leaves the findings that notices cannot affect", () => {
  const text = careless({ states: 100, roles: 4, reach: 5 }).replace(
    "final Done",
    "state Lost { R0 m0 to R1 -> Done } final Done",
  );
  const { diagnostics, postponed } = analyse({ path: "a.psc", text }, {}, { noticeWork: 1000 });
  expect([postponed, diagnostics.map(({ code }) => code)]).toEqual([true, ["unreachable-state"]]);
});

test("where notices would bring an unknown recipient to light, the help says so, and they are not the fix", () => {
  const paying = (property: string) => `protocol P(Buyer, Firms[1..], Bank) {
  message win; message pay
  initial state Start { Buyer win to one winner in Firms -> Paying }
  state Paying { Bank pay to winner -> Done }
  final Done
  ${property}
}`;
  const [blind] = completed(paying("")).compilation.diagnostics;
  expect([blind?.code, blind?.fix]).toEqual(["blind", undefined]);
  expect(blind?.help).toMatch(/^`with notices` .* an `unknown-recipient` is left\. Or do it yourself\. Let `Bank` see/);
  const [guarded] = completed(paying("property Never: always not sent pay")).compilation.diagnostics;
  expect([guarded?.code, guarded?.help?.includes("with notices")]).toEqual(["blind", false]);
});
