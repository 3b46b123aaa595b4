import { expect, test } from "vitest";
import { compile } from "../../src/compiler/compile.js";
import { withProperties } from "./against-flights.js";

const messages = "message go; message a; message b; message c; message cancel\n";

function verdictsOf(text: string, formulas: string[]) {
  const source = { path: "p.psc", text: messages + withProperties(text, formulas) };
  return compile(source, { bounds: { extraMembers: 1 } }).properties.verdicts;
}

function claims(name: string, text: string, cases: [boolean, string][]) {
  test(name, () => {
    const formulas = cases.map(([, formula]) => formula);
    expect(verdictsOf(text, formulas).map(({ result }, at) => `${result}: ${formulas[at]}`)).toEqual(
      cases.map((one) => one.join(": ")),
    );
  });
}

const cancelled = `protocol P(C, K, A, B) {
  initial state Start { C go to K -> Work }
  state Work with K {
    interrupt C cancel to K -> Undoing
    initial state Asking { K a to A -> Calling }
    state Calling { call Q(A, B) { Over -> Telling } }
    state Telling { A c to K then K c to C -> Done }
  }
  state Undoing { K cancel to {A, B} -> Undone }
  final Done, Undone
}
subprotocol Q(X, Y) { initial state Busy { X b to Y -> Back } state Back { Y b to X -> Busy; Y a to X -> Over } final Over }`;

claims("an interrupt", cancelled, [
  [true, "possibly (Undone and once Q.Back and not once Q.Over)"],
  [true, "always (Undoing implies not Q.Back and not Work)"],
  [true, "always (Work implies possibly Undone)"],
  [true, "always (sent cancel and sent b implies B got b)"],
  [true, "always (sent cancel implies K got cancel)"],
  [true, "always (sent c and not Work and not sent cancel implies Done)"],
  [false, "eventually (Done or Undone)"],
  [false, "always (Done implies C knows Done)"],
  [true, "always (Done implies eventually B knows Done)"],
  // A member that has not been told to stop knows that there has been no interrupt.
  [false, "always not A knows Calling"],
  [false, "always not C knows not sent cancel"],
  [true, "always (Undoing and B got b implies eventually B knows sent cancel)"],
  [false, "always (Undoing implies B knows sent cancel)"],
  // B asks K to let it join.
  [true, "always (B got b implies K knows sent b)"],
  [true, "always (Calling and not sent c implies not C knows sent b)"],
]);

const looping = (interrupt: string, body = "K a to A then A b to K -> Loop") => `protocol P(K, A) {
  initial state Start { K go to A -> Work }
  state Work with K { interrupt ${interrupt}; initial state Loop { ${body} } }
  final Done
}`;

claims("a timer", looping("after 1s: K cancel to A -> Done"), [
  [true, "eventually Done"],
  [true, "eventually A knows Done"],
]);
claims("a choice", looping("K cancel to A -> Done"), [[false, "eventually Done"]]);
claims("the only way out", looping("A cancel to K -> Done", ""), [
  [true, "eventually Done"],
  [true, "eventually A knows Done"],
]);
claims("a timer that restarts", looping("after 1s: K cancel to A -> Done", "K a to A -> Work"), [
  [false, "eventually Done"],
]);
claims("a timer that enters afresh", looping("after 1s: K cancel to A -> Work", "A a to K -> Done"), [
  [false, "eventually Done"],
]);

const failing = `protocol P(K, W, B) {
  initial state Start { K go to {W, B} -> Work }
  state Work {
    interrupt when failed(W): K cancel to B -> Lost
    initial state Loop { W a to {K, B} -> Asked }
    state Asked { K b to W -> Answering }
    state Answering { W b to K -> Again; W c to K -> Done }
    state Again { K go to W -> Loop }
  }
  final Done, Lost
}`;

claims("a failure", failing, [
  [true, "always (Work implies possibly Lost)"],
  [false, "eventually (Lost or Done)"],
  [false, "eventually W got go"],
  [true, "eventually B got go"],
  [true, "possibly (Lost and K got a and not B got a)"],
  [false, "always (sent c implies eventually Done)"],
  [true, "always (sent c implies eventually (Done or Lost))"],
  [true, "always (Done implies always Done)"],
  [false, "always (Done implies W knows Done)"],
  [true, "always (Done implies eventually W knows Done)"],
  [false, "always (Lost implies eventually W knows Lost)"],
  [true, "always (Lost implies eventually B knows Lost)"],
]);

claims(
  "the innermost region",
  `protocol P(K, W) {
    initial state Outer {
      interrupt when failed(W): K decides outer -> Outside
      initial state First { K go to W -> Inner }
      state Inner { interrupt when failed(W): K decides inner -> After; W a to K -> Done }
      state After { K decides over -> Inside }
    }
    final Done, Inside, Outside
  }`,
  [
    [true, "possibly Outside and possibly Inside"],
    [true, "always (once Inner implies not Outside)"],
  ],
);

claims(
  "dialogues",
  `protocol P(K, G[1..]) {
    initial state Work {
      interrupt after 1s: K decides late -> Late
      initial state Asking { each g in G with K { K a to g then { g b to K } } -> Done }
    }
    final Done, Late
  }`,
  [
    [true, "always (Late and sent b implies K got b)"],
    // Its keeper can be stopping the members as the last answer comes.
    [true, "possibly (Late and sent b and G got a)"],
    [true, "always (Done implies eventually G knows Done)"],
  ],
);

claims(
  "dialogues with a deadline",
  `protocol P(K, G[1..]) {
    initial state Work {
      interrupt K decides stop -> Stopped
      initial state Asking { each g in G with K within 1s { K a to g then { g b to K } } -> Done }
    }
    final Done, Stopped
  }`,
  [
    // The keeper does not wait for a member that it can drop.
    [true, "possibly (Stopped and sent a and not G got a)"],
    [false, "always (Stopped and G got a implies K knows G got a)"],
    [true, "eventually (Done or Stopped) and eventually K knows (Done or Stopped)"],
  ],
);

test("a verdict on knowledge says so if a member can finish before its mark", () => {
  const notesOf = (text: string) =>
    verdictsOf(text, ["always (Done implies K knows once Work or not K knows Done)", "possibly Done"]).map(
      ({ note }) => note,
    );
  const early = looping("K decides stop -> Done", "A a to K then K decides on -> Done");
  expect(notesOf(early)).toEqual(["checked as if every member waited for its mark", undefined]);
  expect(notesOf(early.replace("decides stop", "cancel to A").replace("decides on", "b to A"))).toEqual([
    undefined,
    undefined,
  ]);
});

test("a run shows each step towards an interrupt", () => {
  const { runs } = verdictsOf(cancelled, ["always not (K got cancel and A got a and not A knows Undoing)"])[0]!;
  expect(runs[0]!.steps.map(({ text }) => text)).toMatchInlineSnapshot(`
    [
      "the conversation starts",
      "C go to K",
      "K a to A",
      "K stops the members for \`interrupt C cancel to K\`",
      "C is told to stop",
      "A gets a",
      "A is told to stop",
      "interrupt C cancel to K",
    ]
  `);
});

const retried = (outer: string, inner: string, again = "Find") => `protocol P(K, late W) {
  initial state Outer with K {
    ${outer}
    initial state Find { K a to new W -> Inner }
    state Inner { ${inner} interrupt when failed(W): K decides replace -> ${again}
      W b to K -> Done }
  }
  final Done, Late
}`;
const deadline = "interrupt after 20s: K decides late -> Late";
const ends = "eventually (Done or Late)";

claims("a timer comes, though it has to wait for a failure or a message in each round", retried(deadline, ""), [
  [true, ends],
  [true, `${ends} or W got a`],
  [false, "eventually Done"],
  [false, "eventually Late"],
]);

test.each([
  ["each failure enters its region afresh", retried(deadline, "", "Outer")],
  ["it is in the region that fails", retried("interrupt K decides quit -> Late", deadline)],
  ["it is no timer", retried("interrupt K decides quit -> Late", "")],
])("an interrupt need not come if %s", (_, text) => {
  const results = verdictsOf(text, [ends, `${ends} or W got a`]).map(({ result }) => result);
  expect(results).toEqual(["false", "false"]);
});

test("a run calls each agent that `new` names by a name of its own", () => {
  const text = messages + withProperties(retried("interrupt K decides quit -> Late", ""), [ends]);
  const steps = compile({ path: "p.psc", text }).diagnostics.flatMap(({ runs = [] }) =>
    runs.flatMap((run) => run.steps),
  );
  expect(steps.flatMap((step) => /new W \(W = (.*?)\)/.exec(step.text)?.[1] ?? [])).toEqual(["W#1", "W#2", "W#3"]);
});
