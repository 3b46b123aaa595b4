// The rules about the structure of regions. What agents can see of them is judged elsewhere.
import { expect, test } from "vitest";
import { check } from "../../src/checks/check.js";
import { forcedLoop } from "../../src/checks/forced-loop.js";
import { compile } from "../../src/compiler/compile.js";
import { lower } from "../../src/joint/lower.js";
import { parse } from "../../src/syntax/parse.js";

const messages = "message m; message n; stream message s\n";
const p = (states: string, more = "", roles = "K, A, B, G[2..]") =>
  `${messages}protocol P(${roles}) {\n${states}\nfinal End }\n${more}`;
const q = (states: string, name = "Q", roles = "X, Y") => `subprotocol ${name}(${roles}) {\n${states}\nfinal F }\n`;
const stop = "interrupt K decides stop -> End";
/** The region `R`, which `K` enters and keeps. */
const r = (body: string, states = "", more = "") =>
  p(`initial state S { K m to A -> R } state R with K { ${stop}\n${body} } ${states}`, more);
const inner = (body: string) => `initial state I { ${body} }`;
const once = (events: string, name = "Q") => q(`initial state T { ${events} -> F }`, name);
/** Begins in a region that `X` keeps. */
const guarded = (body = "X m to Y then Y n to X -> F", name = "Q") =>
  q(`initial state T { interrupt X decides quit -> F\n${body} }`, name);

function findings(text: string) {
  const { file, diagnostics } = parse({ path: "a.psc", text });
  expect(diagnostics).toEqual([]);
  const lowered = lower(file, () => ({ error: "" }));
  const checked = lowered.joint && check(lowered.joint, "structure");
  const loops = checked?.analysis && checked.diagnostics.length === 0 ? forcedLoop(checked.analysis) : [];
  return [...lowered.diagnostics, ...(checked?.diagnostics ?? []), ...loops].filter(({ code }) => code !== "unused");
}

function expectFindings(text: string, expected: string) {
  const found = findings(text).map(({ code, span }) => `${code}: ${text.slice(span.start, span.end)}`);
  expect(found.join("; ")).toBe(expected);
}

const bypassed = (place: string) => `bypassed-keeper: ${place}`;

test.each([
  ["the keeper sends to several", r("K m to {A, B} -> End"), ""],
  ["sent to the keeper alone", r("A m to K and decides x -> End"), ""],
  ["sent to the keeper and another", r("A m to K and n to B -> End"), bypassed("A m to K and n to B")],
  ["another's decision", r("A decides x -> End"), bypassed("A decides x")],
  ["only a chain's last event leaves", r("A m to B then B n to K -> End"), ""],
  ["and it must obey", r("A m to K then K n to B then B m to A -> End"), bypassed("B m to A")],
  ["an interrupt's first event leaves", r("interrupt A m to B then B n to K -> End"), bypassed("A m to B")],
  ["and the rest is outside", r("interrupt A m to K then A n to B -> End"), ""],
  ["unless it comes back", r("interrupt A m to K then A n to B -> R"), bypassed("A n to B")],
  ["a stream that leaves", r("K s to A -> End"), bypassed("K s to A")],
  ["a stream inside", r(inner("K s to A -> I")), ""],
  ["a streamed interrupt", r("interrupt A s to K -> End"), bypassed("A s to K")],
  ["a transition to the region itself", r("A m to B -> R"), bypassed("A m to B")],
  ["to its initial state", r(inner("A m to B -> I")), ""],
  [
    "to a state above that leads back in",
    p(`initial state S { K m to A -> O } state O { initial state R { ${stop}; A m to B -> O } }`),
    bypassed("A m to B"),
  ],
  [
    "a parent's transition",
    p(`initial state O { A n to B -> End initial state S { K m to A -> R } state R { ${stop} } }`),
    bypassed("A n to B"),
  ],
  [
    "a parent's chain",
    p(`initial state O { A n to K then A m to B -> End initial state S { K m to A -> R } state R { ${stop} } }`),
    bypassed("A m to B"),
  ],
  ["an entry behind its back", p(`initial state S { A m to B -> R } state R { ${stop} }`), bypassed("A m to B")],
  ["any member to the keeper", r("any g in G m to K -> End"), ""],
  ["either of two to the other", r("any g in {K, A} m to {K, A} -> End"), ""],
  [
    "either of three to the others",
    r("any g in {K, A, B} m to {K, A, B} -> End"),
    bypassed("any g in {K, A, B} m to {K, A, B}"),
  ],
  ["a pick that may miss the keeper", r("A m to one x in {K, B} -> End"), bypassed("A m to one x in {K, B}")],
  [
    "a keeper that the entry picks",
    p("initial state S { A m to one k in G -> R } state R { interrupt k m to A -> End }"),
    "",
  ],
  [
    "and does not tell",
    p("initial state S { A picks one k in G -> R } state R { interrupt k m to A -> End }"),
    bypassed("A picks one k in G"),
  ],
  [
    "an exit that gives the keeper's name to another",
    p("initial state S { A m to one k in G -> R } state R { interrupt k m to A -> End; A n to one k in G -> End }"),
    bypassed("A n to one k in G"),
  ],
  ["one event between two keepers", r("K n to A -> O", "state O { interrupt A decides stop -> End }"), ""],
  [
    "which must obey both",
    r("K n to {A, B} -> O", "state O { interrupt A decides stop -> End }"),
    bypassed("K n to {A, B}"),
  ],

  ["a call's last event", r(inner("call Q(A, K) { F -> End }"), "", once("X m to Y")), ""],
  ["in a call without the keeper", r(inner("call Q(A, B) { F -> End }"), "", once("X m to Y")), bypassed("Q(A, B)")],
  [
    "in a call that stays inside",
    r(`${inner("call Q(A, B) { F -> J }")} state J { B n to K -> End }`, "", once("X m to Y")),
    "",
  ],
  ["that ends with a decision", r(inner("call Q(A, B) { F -> End }"), "", once("X decides x")), bypassed("Q(A, B)")],
  ["two calls down", r(inner("call Q(A, K) { F -> End }"), "", q(inner("call Z(Y, X)")) + once("Y m to X", "Z")), ""],
  [
    "two calls down, and wrong",
    r(inner("call Q(A, K) { F -> End }"), "", q(inner("call Z(Y, X)")) + once("X m to Y then Y decides x", "Z")),
    bypassed("Q(A, K)"),
  ],
  [
    "a recursion that swaps its roles",
    r(
      inner("call Q(K, A) { F -> End }"),
      "",
      q(`${inner("X decides x -> F; X m to Y -> J")} state J { call Q(Y, X) }`),
    ),
    bypassed("Q(K, A)"),
  ],
  [
    "a keeper in a group argument",
    r(inner("call Q(A, {K, B}) { F -> End }"), "", q(inner("X m to Y -> F"), "Q", "X, Y[1..]")),
    bypassed("Q(A, {K, B})"),
  ],
  [
    "a return that enters",
    p(`initial state S { call Q(A, B) { F -> R } } state R { ${stop} }`, once("X m to Y")),
    bypassed("Q(A, B)"),
  ],
  ["a call's last event is streamed", r(inner("call Q(K, A) { F -> End }"), "", once("X s to Y")), bypassed("Q(K, A)")],
  [
    "a call that ends with the keeper's join",
    r(inner("call Q(K, G) { F -> End }"), "", q(inner("each y in Y with X { X m to y } -> F"), "Q", "X, Y[1..]")),
    "",
  ],
  [
    "or with another's",
    r(inner("call Q(A, G) { F -> End }"), "", q(inner("each y in Y with X { X m to y } -> F"), "Q", "X, Y[1..]")),
    bypassed("Q(A, G)"),
  ],

  [
    "the event before a call",
    p("initial state S { A m to K -> C } state C { call Q(K, B) { F -> End } }", guarded()),
    "",
  ],
  [
    "which is judged for each call",
    p(
      "initial state S { A m to K -> C; A m to {K, B} -> D } state C { call Q(K, B) { F -> End } } state D { call Q(B, K) { F -> End } }",
      guarded(),
    ),
    bypassed("A m to {K, B}"),
  ],
  [
    "at any depth",
    p(
      "initial state S { A m to B -> C } state C { call Z(B, K) { F -> End } }",
      q(inner("call Q(Y, X)"), "Z") + guarded(),
    ),
    bypassed("A m to B"),
  ],
  [
    "and may be another call's last",
    p(
      "initial state S { call Z(A, B) { F -> C } } state C { call Q(K, B) { F -> End } }",
      once("X m to Y", "Z") + guarded(),
    ),
    bypassed("Z(A, B)"),
  ],
  [
    "another may then send first",
    p("initial state S { K m to B -> C } state C { call Q(K, B) { F -> End } }", guarded("Y n to X -> F")),
    "",
  ],
  ["a subprotocol's entry is not judged alone", messages + guarded("Y n to X -> F"), ""],

  ["the conversation starts inside", p(`initial state R { ${stop}; K m to A -> End }`), ""],
  ["and another sends first", p(`initial state R { ${stop}; A m to K -> End }`), bypassed("A m to K")],
  [
    "in a call",
    p(`initial state R { ${stop} ${inner("call Q(A, K) { F -> End }")} }`, once("X m to Y")),
    bypassed("X m to Y"),
  ],
  [
    "or starts dialogues",
    p(`initial state R { ${stop} ${inner("each g in G with A { A m to g } -> I")} }`),
    bypassed("I"),
  ],
  [
    "it starts in a call's region",
    p(inner("call Q(K, A) { F -> End }"), guarded("Y n to X -> F")),
    bypassed("Y n to X"),
  ],
  ["a dialogue starts in a region", p(inner("each g in G with K { call Q(K, g) } -> End"), guarded()), ""],
  ["that its member keeps", p(inner("each g in G with K { call Q(g, K) } -> End"), guarded()), bypassed("I")],
  [
    "in which its member sends first",
    p(
      `initial state S { K m to G -> J } state J { each g in G with K { call Q(K, g) } -> End }`,
      guarded("Y n to X -> F"),
    ),
    bypassed("Y n to X"),
  ],
  [
    "a member keeps one that an event enters",
    p(
      inner("each g in G with K { call Z(K, g) } -> End"),
      q(`${inner("X m to Y -> J")} state J { call Q(Y, X) }`, "Z") + guarded(),
    ),
    "",
  ],
  ["a parallel call starts in a region", p(inner("call Q(K, A) and Q(K, B) { _ -> End }"), guarded()), ""],
  ["that the hub does not keep", p(inner("call Q(K, A) and Q(B, K) { _ -> End }"), guarded()), bypassed("I")],
  ["the keeper's parallel calls leave", r(inner("call Q(K, A) and Q(K, B) { _ -> End }"), "", once("X m to Y")), ""],
  ["another's do", r(inner("call Q(A, K) and Q(A, B) { _ -> End }"), "", once("X m to Y")), bypassed("I")],
  ["another's dialogues leave", r(inner("each g in G with A { A m to g } -> End")), bypassed("I")],
  ["or enter", p(`${inner("each g in G with A { A m to g } -> R")} state R { ${stop} }`), bypassed("I")],
  [
    "the keeper's enter",
    p(`${inner("each g in G with K { K m to g } -> R")} state R { ${stop}; K n to A -> End }`),
    "",
  ],
  [
    "and another sends first",
    p(`${inner("each g in G with K { K m to g } -> R")} state R { ${stop}; A n to K -> End }`),
    bypassed("A n to K"),
  ],
])("the keeper: %s", (_, text, expected) => expectFindings(text, expected));

const within = (hub: string, dialogue: string, target = "I") =>
  `each g in G with ${hub} within 5s { ${dialogue} } -> ${target}`;
const opened = q(`${inner("X m to Y -> J")} state J { call Q(Y, X) }`, "Z") + guarded();

test.each([
  ["two interrupters and no keeper", p(`initial state R { ${stop}; interrupt A m to K -> End }`), "invalid: R"],
  ["a keeper and no interrupt", p("initial state R with K { K m to A -> End }"), "invalid: K"],
  ["a keeper of a call", p("initial state R with K { call Q(K, A) { F -> End } }", once("X m to Y")), "invalid: K"],
  ["any", r("interrupt any g in G m to K -> End"), "invalid: any g in G"],
  ["another's failed", r("interrupt when failed(B): A m to K -> End"), "invalid: A"],
  ["a group as keeper", p("initial state R with G { interrupt A m to G -> End }"), "invalid: G"],
  [
    "two timers of one sender",
    r("interrupt after 1s: K m to A -> End; after 2s: K n to A -> End"),
    "invalid: after 2s",
  ],
  ["two keepers", r("initial state I with A { interrupt A m to K -> End }"), "invalid: A"],
  [
    "one keeper under two names",
    r("initial state I { A m to one k in {K} -> J } state J { interrupt k n to A -> I }"),
    "",
  ],
  ["one keeper through a call", r(inner("call Q(K, A) { F -> End }"), "", guarded()), ""],
  ["two through a call", r(inner("call Q(A, K) { F -> End }"), "", guarded()), "invalid: Q(A, K)"],
  ["two through two calls", r(inner("call Z(K, A) { F -> End }"), "", opened), "invalid: Z(K, A)"],
  ["two through a dialogue", r(inner("each g in G with K { call Z(K, g) } -> End"), "", opened), "invalid: Z(K, g)"],
  ["the keeper's deadline", r(inner(within("K", "K m to g", "End"))), ""],
  ["another's", r(`${inner(within("A", "A m to g", "J"))} state J { A n to K -> End }`), "invalid: A"],
  [
    "another's in a call",
    r(
      `${inner("call Q(A, G) { F -> J }")} state J { A n to K -> End }`,
      "",
      q(inner(within("X", "X m to g", "F")), "Q", "X, G[1..]"),
    ),
    "invalid: Q(A, G)",
  ],
  ["the hub's region under a deadline", p(inner(within("K", "call Q(K, g)", "End")), guarded()), ""],
  ["a member's", p(inner(within("K", "call Z(K, g)", "End")), opened), "invalid: Z(K, g)"],
  ["a recursion inside", messages + guarded(`${inner("X m to Y -> J")} state J { call Q(X, Y) }`), "invalid: Q(X, Y)"],
  [
    "by way of another",
    messages + guarded(`${inner("X m to Y -> J")} state J { call Z(X, Y) }`) + q(inner("call Q(X, Y)"), "Z"),
    "invalid: Z(X, Y)",
  ],
  [
    "a recursion below",
    r(inner("call Q(K, A) { F -> End }"), "", q(`${inner("X n to Y -> F; X m to Y -> J")} state J { call Q(X, Y) }`)),
    "",
  ],

  [
    "a name bound inside, in an interrupt",
    r(`interrupt K n to g -> End ${inner("K m to one g in G -> I")}`),
    "unknown-name: g",
  ],
  [
    "bound before and again inside",
    p(
      `initial state S { K m to one g in G -> R } state R { interrupt when failed(g): K decides x -> End ${inner("K n to one g in G -> I")} }`,
    ),
    "unknown-name: g",
  ],
  [
    "as the keeper",
    p(
      `initial state S { A m to one k in G -> R } state R with k { interrupt A m to K -> End ${inner("A n to one k in G -> I")} }`,
    ),
    "unknown-name: k",
  ],
  [
    "by an `into`",
    p(
      `initial state S { K m to some Ys[1..] in G -> R } state R { interrupt K n to Ys -> End ${inner("each g in G with K { K m to g into Ys } -> End")} }`,
    ),
    "unknown-name: Ys",
  ],
  [
    "by an inner interrupt",
    p(
      `initial state S { K m to one g in G -> R } state R { interrupt K n to g -> End ${inner("interrupt K m to one g in G -> I")} }`,
    ),
    "unknown-name: g",
  ],
  [
    "by the event that enters afresh",
    p("initial state S { K m to one g in G -> R } state R { interrupt K n to g -> End; K m to one g in G -> R }"),
    "",
  ],
  [
    "again after the interrupt",
    r(`interrupt K picks one g in G then K n to g -> End ${inner("K m to one g in G -> I")}`),
    "",
  ],
  [
    "a late role",
    p(
      `initial state S { K m to A -> R } state R { interrupt K n to L -> End ${inner("K m to new L -> I")} }`,
      "",
      "K, A, late L",
    ),
    "unknown-name: L",
  ],
  ["a misspelt failure", r("interrupt when failed(Z): K m to A -> End"), "unknown-name: Z"],

  ["the keeper fails", r("interrupt when failed({A, K}): K m to B -> End"), "overlap: {A, K}"],
  [
    "it may be in the group",
    p(
      "initial state S { A m to one k in G -> R } state R { interrupt when failed(G): k m to A -> End; k n to A -> End }",
    ),
    "overlap: G",
  ],
  [
    "two failures of one agent",
    r("interrupt when failed(A): K m to B -> End; interrupt when failed({A, G}): K n to B -> End"),
    "overlap: {A, G}",
  ],
  [
    "in regions of their own",
    r(`interrupt when failed(A): K m to B -> End ${inner("interrupt when failed(A): K n to B -> End")}`),
    "",
  ],
  ["an interrupt's pick", r("interrupt K m to some H[3..] in G -> End"), "too-few: G"],
  [
    "that a guard has made sure of",
    p(
      "initial state S { when count(G) >= 3: K m to A -> R; otherwise: K n to A -> End } state R { interrupt K m to some H[3..] in G -> End }",
    ),
    "",
  ],
  [
    "a guard inside does not",
    r(`interrupt K m to some H[3..] in G -> End ${inner("when count(G) >= 3: K m to A -> I")}`),
    "too-few: G",
  ],
  ["a transition like an interrupt", r("K decides stop -> End"), "nondeterministic: K decides stop"],
  ["a later step like one", r("K m to A then K decides stop -> End"), "nondeterministic: K decides stop"],
  ["two interrupts alike", r("interrupt after 1s: K decides stop -> End"), "nondeterministic: K decides stop"],
  ["an inner one", r(inner(stop)), "nondeterministic: K decides stop"],
  [
    "the same event in a callee, or outside",
    r(
      inner("call Q(K, A) { F -> J }"),
      "state J { K decides stop -> End }",
      once("K decides stop").replace("X, Y", "K, Y"),
    ),
    "",
  ],
  [
    "an interrupt that stays inside",
    p(`initial state O among {K, A} { initial state R { interrupt K m to B -> J } state J { K m to A -> End } }`),
    "outsider: m to B",
  ],
  ["one that leaves", p("initial state R among {K, A} { interrupt K m to B -> End }"), ""],

  ["a state that only waits", r(""), ""],
  ["for a failure", p("initial state R { interrupt when failed(A): K m to B -> End }"), "dead-end: R"],
  ["guards that may all fail", r("when count(G) > 5: K n to A -> End"), ""],
  ["a loop", r(inner("K m to A -> I")), ""],
  [
    "that only a failure ends",
    p(`initial state R { interrupt when failed(A): K m to B -> End ${inner("K m to A -> I")} }`),
    "no-exit: I",
  ],
  [
    "and that says so",
    p(`initial endless state R { interrupt when failed(A): K m to B -> End ${inner("K m to A -> I")} }`),
    "",
  ],
  ["an endless state that can be interrupted", r("initial endless state I { K m to A -> I }"), "invalid: I"],
  [
    "an interrupt that only comes back",
    p(`initial state S { K m to A -> R; K n to A -> End } state R { interrupt K n to B -> R }`),
    "no-exit: R",
  ],
  ["a call that never returns", r(inner("call Z(K, A)"), "", `subprotocol Z(X, Y) { ${inner("X m to Y -> I")} }`), ""],
  [
    "dialogues that never end",
    r(inner("each g in G with K { call Z(K, g) } -> I"), "", `subprotocol Z(X, Y) { ${inner("X m to Y -> I")} }`),
    "",
  ],
  [
    "a callee's failure",
    p(
      inner("call Q(K, A) { F -> I; Lost -> End }"),
      q("initial state T { interrupt when failed(Y): X decides x -> Lost; X m to Y -> F } final Lost"),
    ),
    "no-exit: I",
  ],
  ["a trap after a failure", r("interrupt when failed(A): K m to B -> J", "state J { K m to B -> J }"), "no-exit: J"],
  [
    "an endless state after one",
    p(
      `initial state S { K m to A -> R; K n to A -> End } state R { interrupt when failed(A): K m to B -> J ${inner("K m to A -> I")} } endless state J { K m to B -> J }`,
    ),
    "no-exit: I",
  ],
  ["an interrupt mends no empty loop", r(inner("each g in G - G with K { K m to g } -> I")), "empty-loop: I"],
  ["it mends a forced one", r(inner("when count(G) > 5: K n to A -> End; otherwise: K m to A -> I")), ""],
  [
    "a failure does not",
    p(
      `initial state R { interrupt when failed(A): K m to B -> End ${inner("when count(G) > 5: K n to A -> End; otherwise: K m to A -> I")} }`,
    ),
    "forced-loop: I",
  ],
  [
    "the target of a region that no run enters",
    p(
      "initial state S { K m to A -> End } state R { interrupt K n to A then K m to B -> J } state J { K m to A -> End }",
    ),
    "unreachable-state: R; unreachable-state: J",
  ],
])("regions: %s", (_, text, expected) => expectFindings(text, expected));

test("the run to a call's last event goes through that call", () => {
  const [finding] = findings(r(inner("call Q(A, B) { F -> End }"), "", once("X m to Y then Y n to X")));
  expect(finding!.runs![0]!.steps.map(({ text, depth }) => `${depth} ${text}`)).toEqual([
    "0 K m to A",
    "0 call Q(A, B)",
    "1 … the steps of the call",
    "1 Y n to X",
  ]);
});

const errorsOf = (text: string) => compile({ path: "a.psc", text }).diagnostics.filter(({ code }) => code !== "unused");

test.each([
  [r("A n to {K, B} -> End"), "K then K n to B"],
  [r("A s to K -> End"), " then K decides next"],
  [
    p(
      `initial state R { after 1s: K n to A -> End ${inner("call Q(K, A) { F -> End }")} }`,
      once("X m to Y then Y m to X"),
    ),
    "interrupt ",
  ],
])("a repair that works: %#", (text, repair) => {
  const [{ fix }] = errorsOf(text);
  expect(fix?.text).toBe(repair);
  expect(errorsOf(text.slice(0, fix!.span.start) + fix!.text + text.slice(fix!.span.end))).toEqual([]);
});

test("advice that would bypass the keeper says so", () => {
  const [race] = errorsOf(`message m; message n
    protocol P(K, A, B) {
      initial state S { K m to {A, B} -> R }
      state R { interrupt K m to {A, B} -> End; A m to K -> End; B n to {K, A} then K decides over -> End }
      final End
    }`);
  expect(race).toMatchObject({ code: "race", help: expect.stringContaining("let the keeper pass it on") });
  expect(race!.fix).toBeUndefined();
});

test.each([
  r("A decides x -> J", "state J { K n to A -> End }"),
  r(inner("call Q(K, A) { F -> J }"), "state J { K n to B -> End }", once("X m to Y then Y decides x")),
  p(`${inner("each g in G with A { A m to g } -> R")} state R { ${stop}; K n to A -> End }`),
])("notices mend no bypass: %#", (text) => {
  const codes = errorsOf(text.replace("G[2..])", "G[2..]) with notices")).map(({ code }) => code);
  expect(codes).toContain("bypassed-keeper");
});
