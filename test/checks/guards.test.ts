// What guards and picks on counts tell the checker, each beside the nearest case in which they do not.
import { describe, expect, test } from "vitest";
import { analyse } from "../../src/compiler/analyse.js";
import { isError } from "../../src/diagnostics/diagnostic.js";
import { fixOf } from "../../src/diagnostics/repair.js";
import { compile, generate, simulate } from "../../src/index.js";

const poll = (within: string, counting: string, more = "") => `
  message ask; message yes; message no; message go; message stop
  protocol Poll(Hub, G[1..]) {
    initial state Asking {
      each m in G with Hub ${within} { Hub ask to m then { m yes to Hub into Yes; m no to Hub into No } } -> Counting
    }
    state Counting { ${counting} }
    ${more}
    final Done
  }`;
const errorsOf = (text: string) => [
  ...new Set(compile({ path: "a.psc", text }).findings.flatMap(({ level, code }) => (level === "error" ? code : []))),
];

describe("after a deadline, the whole group may be addressed only if nobody can have been dropped", () => {
  const all = "Hub go to G -> Done";
  const answered = "Hub stop to {Yes, No} -> Done";
  test.each([
    ["count(Yes) == count(G)", []],
    ["count(G) <= count(Yes)", []],
    ["count({Yes, No}) >= count(G)", []],
    ["count(G - Yes) == 0", []],
    ["count(G - Yes - No) < 1", []],
    ["2 * count(Yes) > count(G)", ["dropped-recipient"]],
    ["2 * count(Yes) == count(G)", ["dropped-recipient"]],
    ["count(No) == 0", ["dropped-recipient"]],
    ["count(Yes) == count(No)", ["dropped-recipient"]],
    ["count(Yes) != count(G)", ["dropped-recipient"]],
  ])("when %s", (test, codes) => {
    const text = poll("within 1s", `when ${test}: ${all}; otherwise: ${answered}`);
    expect(errorsOf(text)).toEqual(codes);
  });

  test.each([
    [`when count(Yes) < count(G): ${answered}; otherwise: ${all}`, []],
    [`when count(Yes) != count(G): ${answered}; otherwise: ${all}`, []],
    [`when count(Yes) < count(G) and count(No) > 0: ${answered}; otherwise: ${all}`, ["dropped-recipient"]],
    [
      `when count(Yes) < count(G): Hub picks one w in No and stop to {Yes, No} -> Done; otherwise: ${all}`,
      ["dropped-recipient"],
    ],
  ])("%s", (counting, codes) => expect(errorsOf(poll("within 1s", counting))).toEqual(codes));

  test("also some states later", () => {
    const counting = `when count(Yes) == count(G): Hub decides commit -> Later; otherwise: ${answered}`;
    expect(errorsOf(poll("within 1s", counting, `state Later { ${all} }`))).toEqual([]);
  });
});

test.each([
  ["count(Yes) > 0", []],
  ["count(Yes) != 0", []],
  ["1 <= count(Yes)", []],
  ["count(No) < count(G)", []],
  ["count(Yes) > 1", ["left-waiting"]],
  ["count(Yes) > count(No)", ["left-waiting"]],
  ["count(Yes) > 0 and count(G) < 5", ["left-waiting"]],
])("`otherwise` after `when %s` may say nothing only if the group is empty", (test, codes) => {
  expect(errorsOf(poll("", `when ${test}: Hub go to Yes -> Done; otherwise: Hub decides giveUp -> Done`))).toEqual(
    codes,
  );
});

test.each([
  ["", []],
  ["within 1s", ["dead-end"]],
])("if not all said yes, someone said no, but for a deadline: %s", (within, codes) => {
  const counting = `when count(Yes) == count(G): Hub go to G -> Done
    otherwise: Hub picks one w in No and stop to {Yes, No} -> Done`;
  expect(errorsOf(poll(within, counting))).toEqual(codes);
});

test("a pick from a group that only one agent can be in shows that it was not dropped", () => {
  const text = (others: string) => `message ask; message yes; message go
    protocol P(Hub, service A, service B) {
      initial state Asking { each m in ${others} with Hub within 1s { Hub ask to m then { m yes to Hub into Yes } } -> Over }
      state Over { Hub picks one w in Yes and go to A -> Done; Hub decides stop -> Done }
      final Done
    }`;
  expect(errorsOf(text("{A}"))).toEqual([]);
  expect(errorsOf(text("{A, B}"))).toEqual(["dropped-recipient"]);
});

test("a protocol that passes with its guards taken as free keeps its machines, beside one that needs them", async () => {
  const free = `protocol Free(Hub, G[1..]) {
    initial state Asking { each m in G with Hub { Hub ask to m then { m yes to Hub into Yes; m no to Hub } } -> Counting }
    state Counting { when count(Yes) > 0: Hub go to G -> Done; otherwise: Hub stop to G -> Done }
    final Done
  }`;
  const needy = poll("", "when count(Yes) > 0: Hub go to Yes -> Done; otherwise: Hub decides giveUp -> Done");
  const code = (await generate(compile({ path: "a.psc", text: needy + free })))!;
  // A member that said yes still has an edge for `stop`, as one that said no has.
  expect(code.match(/"Free: Hub stop to G": \{/g)).toHaveLength(2);
});

test("`otherwise` gives way to a `when` of the same agent under another name, and not of another agent", async () => {
  const finalsWith = async (pool: string) => {
    const text = `message appoint; message accept(note: string); message decline(note: string)
      protocol P(Editor, G[2..]) {
        initial state Start { Editor picks one lead in G and picks one deputy in ${pool} and appoint to {lead, deputy} -> Asked }
        state Asked {
          when count({lead}) == 1: lead accept to {Editor, deputy} -> Accepted
          otherwise: deputy decline to {Editor, lead} -> Declined
        }
        final Accepted, Declined
      }`;
    const compilation = compile({ path: "a.psc", text });
    const finals = new Set();
    for (let seed = 1; seed <= 20; seed++) finals.add((await simulate(compilation, { seed })).final);
    return finals;
  };
  expect(await finalsWith("{lead}")).toEqual(new Set(["Accepted"]));
  expect(await finalsWith("G - lead")).toEqual(new Set(["Accepted", "Declined"]));
});

test.each([
  ["Hub go to G -> Done", "{Yes, No}"],
  [
    "when count(Yes) == count(G): Hub go to G -> Done; otherwise: Hub decides giveUp -> Done",
    "giveUpDecided to {Yes, No}",
  ],
])("after a deadline, a repair for `%s` addresses those who answered", (counting, edit) => {
  const text = poll("within 1s", counting);
  const { repairs } = analyse({ path: "a.psc", text }).diagnostics.find(isError)!;
  const { span, text: mended } = repairs!.map(fixOf).find((fix) => fix.text.includes(edit))!;
  expect(errorsOf(text.slice(0, span.start) + mended + text.slice(span.end))).toEqual([]);
});
