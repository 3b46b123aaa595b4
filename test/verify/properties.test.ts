import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { compile, verify, verifyFile } from "../../src/index.js";

const spec = (name: string) => readFileSync(`specs/${name}.psc`, "utf8").replace(/^ *property .*\n/gm, "");

const protocols = {
  relay: `protocol P(A, B, C) { message one message two message three
    initial state S { A one to {B, C} then B two to C then C three to B -> Done } final Done }`,
  secret: `protocol P(A, B, C) { message yes message no message over
    initial state S { A yes to B -> T; A no to B -> T } state T { B over to C -> Done } final Done }`,
  contest: `protocol P(A, B, C) { message go message mine message yours
    initial state S { A go to {B, C} -> Open } state Open { B mine to C -> Done; C yours to B -> Done } final Done }`,
  loop: `protocol P(A, B) { message again message stop
    initial state S { A again to B -> S; A stop to B -> Done } final Done }`,
  ballot: `protocol P(H, G[1..]) { message ask message yes message no message many message few
    initial state Asking { each m in G with H { H ask to m then { m yes to H into Yes; m no to H } } -> Asked }
    state Asked { when count(Yes) >= 2: H many to G -> Many; otherwise: H few to G -> Few } final Many, Few }`,
  quorum: `protocol P(H, G[1..]) { message hello message big message small
    initial state S { H hello to one w in G -> T }
    state T { when count(G) >= 6: H decides big then H small to w -> Big; otherwise: H small to w -> Small } final Big, Small }`,
  deadline: `protocol P(H, G[1..]) { message ask message yes message thanks
    initial state S { each m in G with H within 1s { H ask to m then { m yes to H into Yes } } -> T }
    state T { H thanks to Yes -> Done } final Done }`,
  tower: `protocol P(A, B) { message down message up message floor
    initial state S { A down to B -> Below; A floor to B then B up to A -> Done }
    state Below { call P(A, B) { Done -> Back } } state Back { A floor to B then B up to A -> Done } final Done }`,
  // The last final takes six returns.
  climb: `protocol P(A, B) { message down message up
    initial state S { A down to B -> Below; A up to B -> F0 }
    state Below { call P(A, B) { F0 -> F1; F1 -> F2; F2 -> F3; F3 -> F4; F4 -> F5; F5 -> F6; F6 -> F6 } }
    final F0, F1, F2, F3, F4, F5, F6 }`,
  // Its recursion takes a poll at each level, and C hears only of its end.
  rounds: `protocol P(A, C, G[1..]) { message ask message again message stop
    initial state S { each m in G with A { A ask to m } -> T }
    state T { A again to G -> Below; A stop to {C, G} -> Done } state Below { call P(A, C, G) } final Done }`,
  hall: `protocol P(B, S, G[1..]) { message hello message hall message kitchen
    initial state Start { B hello to S -> Mid } state Mid { B decides x -> Told; B decides y -> Seat } state Told { B decides go -> Seat }
    state Seat { when count(G) >= 40: B hall to G -> Hall; otherwise: B kitchen to G -> Kitchen } final Hall, Kitchen }`,
  both: `protocol P(H, A[1..], B[1..]) { message a message b message c message d
    initial state S { when count(A) >= 7: H a to A -> T; otherwise: H b to A -> T }
    state T { when count(B) == 9: H c to B -> Done; otherwise: H d to B -> Done } final Done }`,
  five: `protocol P(H, L, G[1..]) { message ask message yes message no message many message few
    initial state Asking { each m in G with H { H ask to m then { m yes to H into Yes; m no to H } } -> Asked }
    state Asked { when count(Yes) >= 5: H many to {L, G} -> Many; otherwise: H few to {L, G} -> Few } final Many, Few }`,
  small: `protocol P(H, L, G[1..]) { message ask message yes message no message big message small
    initial state Asking { each m in G with H { H ask to m then { m yes to H; m no to H } } -> Asked }
    state Asked { when count(G) >= 8: H big to L -> Done; otherwise: H small to L -> Done } final Done }`,
  pair: `message ask message yes message no
    subprotocol Ask(X, Y) { initial state S { X ask to Y -> T } state T { Y yes to X -> Yes; Y no to X -> No } final Yes, No }
    protocol P(H, A, B) { initial state Asking { call Ask(H, A) and Ask(H, B) { (Yes, Yes) -> YY; (Yes, No) -> YN; (No, Yes) -> NY; _ -> NN } }
    final YY, YN, NY, NN }`,
  purchase: spec("purchase"),
};

function withProperty(name: keyof typeof protocols, formula: string) {
  return { path: "p.psc", text: protocols[name].replace(/\}\s*$/, () => `property Q: ${formula} }`) };
}

test.each<[keyof typeof protocols, boolean, string]>([
  ["relay", true, "always (sent two implies C got one)"],
  ["relay", false, "always (B got one implies C got one)"],
  ["relay", true, "eventually A knows (B got one and C got one)"],
  ["relay", false, "always (B got one implies A knows B got one)"],
  ["relay", true, "always (C got two implies C knows A knows B got one)"],
  ["relay", true, "always not A knows sent two"],
  ["relay", true, "eventually C knows B knows C got two"],
  ["relay", true, "always not B knows C knows B got three"],
  ["relay", false, "always not C knows B got three"],
  ["relay", false, "always (S or Done)"],
  ["secret", true, "always not (C knows sent yes or C knows not sent yes and C got over)"],
  ["secret", true, "always (C got over implies C knows (B knows sent yes or B knows sent no))"],
  ["secret", true, "always (B got yes implies always B knows sent yes)"],
  ["contest", true, "possibly A knows not possibly sent yours"],
  ["contest", true, "always not A knows sent mine"],
  ["contest", true, "always (Open implies possibly sent mine and possibly sent yours)"],
  ["loop", false, "eventually Done"],
  ["loop", true, "always possibly Done"],
  ["loop", true, "always (sent again implies eventually B got again)"],
  ["ballot", true, "eventually (Many or Few) and always (Many implies eventually G knows Many)"],
  ["ballot", false, "always not Many"],
  ["ballot", false, "possibly Many"],
  ["ballot", false, "always (sent ask implies G got ask)"],
  ["ballot", false, "always not G knows sent yes"],
  ["ballot", true, "always (Asking implies not G knows sent many)"],
  ["quorum", false, "always not Big"],
  ["quorum", true, "always not G knows not possibly Big"],
  ["deadline", true, "eventually Done"],
  ["deadline", false, "eventually sent yes"],
  ["deadline", true, "always (sent yes implies H got yes)"],
  ["deadline", false, "always (H got yes implies G knows sent yes)"],
  ["tower", true, "always possibly Done"],
  ["tower", false, "eventually Done"],
  ["tower", true, "always (sent floor implies eventually Done)"],
  ["tower", true, "always (sent down implies possibly once Back)"],
  ["tower", false, "always not (Below and P.Back)"],
  ["tower", true, "always (P.S implies S or Below) and always (once Back implies sent up)"],
  ["tower", false, "always (P.Done implies Done)"],
  ["tower", true, "not eventually Done"],
  ["tower", false, "eventually B knows Done"],
  ["climb", false, "always not F6"],
  ["climb", true, "possibly F6"],
  ["rounds", false, "eventually Done"],
  ["rounds", true, "always not C knows sent again"],
  ["hall", false, "always not Hall"],
  ["hall", true, "always not S knows once Told"],
  ["hall", false, "always not S knows sent hello"],
  ["hall", true, "always (Hall implies eventually G got hall)"],
  ["hall", true, "always (Hall implies eventually G knows Hall)"],
  ["both", false, "always not (sent a and sent c)"],
  ["five", true, "always (Many implies eventually G knows Many)"],
  ["five", false, "always not L knows sent yes"],
  ["five", false, "always (Many implies not sent no)"],
  ["small", true, "always (L got small implies not L knows not (sent yes and sent no))"],
  ["pair", true, "possibly (possibly YY and possibly NY and not possibly YN)"],
  ["pair", true, "possibly (B got ask and not A got ask)"],
  ["pair", true, "possibly (Ask.S and Ask.T)"],
  ["pair", false, "always not NY"],
  ["purchase", false, "always not Advisor knows sent quote"],
  ["purchase", true, "always not Seller knows sent advice"],
])("in %s it is %s that %s", (name, holds, formula) => {
  const { findings, properties } = compile(withProperty(name, formula));
  const codes = findings.map(({ code }) => code).filter((code) => code !== "unused");
  expect([codes, properties[0]?.result]).toEqual([holds ? [] : ["property-failed"], String(holds)]);
});

const runsOf = (name, formula) =>
  verify(withProperty(name, formula)).formulas[0]!.runs!.map(({ title, steps }) => [
    title,
    ...steps.slice(1).map(({ text }) => text),
  ]);

test("a failure of knowledge shows the run, and one that looks the same", () => {
  expect(runsOf("secret", "always (sent yes and C got over implies C knows sent yes)")).toEqual([
    ["A run that refutes it", "A yes to B", "B over to C", "C gets over"],
    ["C cannot tell it from this run", "A no to B", "B over to C", "C gets over"],
  ]);
});

test("a failure of `eventually` shows a loop in which messages arrive", () => {
  const [run] = verify(withProperty("loop", "eventually (Done and B got again)")).formulas[0]!.runs!;
  expect(run!.steps.at(-1)!.note).toMatch(/for ever|nothing more happens/);
  expect(runsOf("loop", "eventually (Done or not sent again and B got again)")[0]).toContain("B gets again");
});

test("the result names its bounds, which can be set, and a cut raises no alarm", () => {
  const noteOf = (name, formula, bounds?) => verify(withProperty(name, formula), { bounds }).formulas[0]!.note;
  expect(noteOf("relay", "eventually Done")).toBeUndefined();
  expect(noteOf("ballot", "eventually (Many or Few)")).toBe("checked with 1 to 3 G");
  expect(noteOf("quorum", "eventually sent small", { extraMembers: 1 })).toBe("checked with 1 to 2 or 6 G");
  expect(noteOf("tower", "possibly once Back", { recursion: 1 })).toBe("checked with recursion to depth 2");
  expect(noteOf("tower", "always (sent up implies sent floor)", { recursion: 9 })).toBe(
    "checked with recursion to depth 9",
  );
});

test("bounds that cannot be met are an error, and no verdict", () => {
  const { ok, formulas, findings } = verify(withProperty("ballot", "eventually (Many or Few)"), {
    bounds: { extraMembers: 40, states: 5000 },
  });
  expect([ok, formulas[0]!.result, findings.map(({ code }) => code)]).toEqual([false, "unknown", ["limit"]]);
});

test.each([
  "possibly (Done and S)",
  "not always not (Done and S)",
  "always (S implies possibly (Done and S))",
  "eventually possibly (Done and S)",
  "possibly always not Done",
  "sent up or A knows possibly (Done and S)",
  "not possibly not possibly (Done and S)",
])("under recursion no run shows that %s", (formula) => {
  expect(verify(withProperty("tower", formula)).formulas[0]!.result).toMatch(/unknown|false/);
});

test("a limit says what it would take, and that does it", () => {
  const source = withProperty("hall", "eventually (Hall or Kitchen)");
  const { formulas, findings } = verify(source, { bounds: { states: 100 } });
  expect(formulas[0]!.result).toBe("unknown");
  expect(findings.find(({ code }) => code === "limit")).toMatchObject({
    message: expect.stringContaining("it takes 1 or 40 G"),
    help: expect.stringContaining("`states`"),
  });
  expect(verify(source, { bounds: { states: 1000 } }).formulas[0]!.result).toBe("true");
});

test.each([
  ["leak-beside-an-unrelated-guard.psc", "false"],
  ["otherwise-with-two-names-for-one-agent.psc", "true"],
  ["possibly-a-contradiction-under-recursion.psc", "unknown"],
  ["possibly-an-unsent-message-under-recursion.psc", "false"],
  ["property-false-at-four-voters.psc", "false"],
  ["property-names-a-call-state.psc", "false"],
  ["property-over-twelve-parallel-calls.psc", "true"],
  ["two-messages-of-one-name/main.psc", "false"],
  ["two-protocols-of-one-name/main.psc", "false"],
])("the property of %s is %s", async (name, result) => {
  const { formulas } = await verifyFile(`test/faults/cases/${name}`, { bounds: { states: 2000 } });
  expect(formulas.map((formula) => formula.result)).toEqual([result]);
});

test.each([
  ["sent ping", ["invalid"]],
  ["once Inner.Done", ["invalid"]],
  ["sent only", []],
])("where two callees each have their own, `%s` gives %j", (fact, codes) => {
  const library = (
    name: string,
    extra: string,
  ) => `subprotocol ${name}(X, Y) { initial state S { call Inner(X, Y) } final Done }
    subprotocol Inner(X, Y) { message ping message ${extra} initial state S { X ping to Y then X ${extra} to Y -> Done } final Done }`;
  const texts = { "./one.psc": library("One", "only"), "./two.psc": library("Two", "other") };
  const text = `import { One } from "./one.psc" import { Two } from "./two.psc"
    protocol P(A, B) { initial state S { call One(A, B) { _ -> T } } state T { call Two(A, B) } final Done
    property Q: eventually ${fact} }`;
  const { findings } = compile({ path: "p.psc", text }, { load: (path) => ({ path, text: texts[path] }) });
  expect(findings.map(({ code }) => code)).toEqual(codes);
});

test("messages of one name in two callees of one file count as one", () => {
  const callee = (name: string) =>
    `subprotocol ${name}(X, Y) { message ack initial state S { X ack to Y -> Done } final Done }`;
  const text = `message left message right ${callee("One")} ${callee("Two")}
    protocol P(A, B) {
      initial state S { A left to B -> L; A right to B -> R } state L { call One(A, B) } state R { call Two(A, B) }
      final Done
      property Either: eventually B got ack
      property NotOnTheLeft: always (sent left implies not sent ack)
      property NotOnTheRight: always (sent right implies not sent ack)
    }`;
  expect(compile({ path: "p.psc", text }).properties.map(({ result }) => result)).toEqual(["true", "false", "false"]);
});

test("a guard that no size tried enables, with sizes left untried, is a limit", () => {
  const groups = "BCDEFGI".split("");
  const text = (
    guard: string,
  ) => `protocol P(A, ${groups.map((name) => `${name}[1..]`).join(", ")}) { message go message stay
    initial state S { when ${guard}: A go to {${groups.join(", ")}} -> Gone; otherwise: A stay to B -> Done }
    final Gone, Done property Q: always not Gone }`;
  const resultOf = (guard: string) => verify({ path: "p.psc", text: text(guard) }, { bounds: { states: 500 } });
  const { formulas, findings } = resultOf("count(B) == 30 and count(C) == 20");
  expect(formulas[0]!.result).toBe("unknown");
  expect(findings.find(({ code }) => code === "limit")!.message).toContain("reaches `when count(B) == 30");
  expect(resultOf("count(B) == 30").formulas[0]!.result).toBe("false");
});

const ballot = (branches: string[], rest: string) => `protocol V(C, M[1..], Seller) {
  message ask message pass message note message nope ${branches.map((name) => `message ${name}`).join(" ")}
  initial state S {
    each m in M with C { C ask to m then { m ${branches[0]} to C into Y ${branches
      .slice(1)
      .map((name) => `m ${name} to C`)
      .join(" ")} } } -> T
  }
  state T {
    when 2 * count(Y) > count(M): C note to Seller then C pass to M -> Done
    otherwise: C nope to Seller then C pass to M -> Failed
  }
  final Done, Failed
  property Q: ${rest}
}`;

test.each([
  [
    "a majority is not known to be all, though among two it is",
    ["yes", "no"],
    "always (Done implies not Seller knows not sent no)",
    "true",
  ],
  ["a majority is known to have a member", ["yes", "no"], "always (Done implies not Seller knows sent yes)", "false"],
  [
    "four members can give four answers",
    ["a", "b", "c", "d"],
    "always not (sent a and sent b and sent c and sent d)",
    "false",
  ],
])("%s", (_, branches, property, result) => {
  expect(compile({ path: "p.psc", text: ballot(branches, property) }).properties.map((one) => one.result)).toEqual([
    result,
  ]);
});

const guarded = (roles: string, body: string, more = "") => `message a message b
  protocol P(H, ${roles}) { ${body} final Good, Bad property Q: always not Bad } ${more}`;
const either = (test: string) =>
  `initial state S { when ${test}: H decides bad -> Bad; otherwise: H decides good -> Good }`;

test.each([
  ["another group's least size", guarded("A[1..], B[5..]", either("count(A) > count(B)")), "false"],
  ["a multiple of that", guarded("A[1..], B[3..]", either("count(A) >= 2 * count(B)")), "false"],
  [
    "one callee's guard, twice over",
    guarded(
      "G[1..]",
      `initial state S { H picks some T[0..] in G -> One }
       state One { call Four(H, T) { Yes -> Two; No -> Good } } state Two { call Four(H, G - T) { Yes -> Bad; No -> Good } }`,
      "subprotocol Four(X, Ys[0..]) { initial state S { when count(Ys) >= 4: X decides yes -> Yes; otherwise: X decides no -> No } final Yes, No }",
    ),
    "false",
  ],
  [
    "no size at all",
    guarded(
      "ABCDEFG"
        .split("")
        .map((name) => `${name}[1..]`)
        .join(),
      either("count(A) < 1"),
    ),
    "true",
  ],
])("a guard that takes %s to hold", (_, text, result) => {
  const { properties } = compile({ path: "p.psc", text }, { bounds: { extraMembers: 0 } });
  expect(properties.map((one) => one.result)).toEqual([result]);
});
