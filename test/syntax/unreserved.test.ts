import { expect, test } from "vitest";
import { format } from "../../src/index.js";
import { parseText } from "./support.js";

function protocolOf(text: string) {
  const { file, diagnostics } = parseText(text);
  expect(diagnostics).toEqual([]);
  return file.protocols[0]!;
}

test.each([
  ["protocol P(A, B) with notices {}", true, "protocol P(A, B)"],
  ["subprotocol notices(notices, endless,) with notices {}", true, "subprotocol notices(notices, endless,)"],
  ["/// Doc.\nprotocol P(A, B) {}", false, "protocol P(A, B)"],
])("%j", (text, notices, head) => {
  const protocol = protocolOf(text);
  expect([protocol.notices, text.slice(protocol.head.start, protocol.head.end)]).toEqual([notices, head]);
});

test("`endless` marks a state, and is a name anywhere else", () => {
  const { states } = protocolOf(`protocol P(endless, notices) {
    initial endless state endless {
      endless state to notices -> endless
      endless initial to notices -> endless
      endless final to notices -> endless
      /// Doc.
      endless state Inner {}
    }
    message endless state A {}
    final endless state B {}
    property Q: always endless state C {}
    endless state D {}
  }`);
  expect(states.map(({ endless }) => endless)).toEqual([true, false, false, false, true]);
  expect(states[0]).toMatchObject({
    initial: true,
    body: { transitions: { length: 3 }, states: [{ endless: true, doc: "Doc." }] },
  });
});

test("the formatter keeps the words in their places", () => {
  const text =
    "protocol P(A,B)\nwith\nnotices{initial\nendless state S{endless\nstate T{}} final endless endless state U{}}";
  const formatted = `protocol P(A, B) with notices {
  initial endless state S {
    endless state T {}
  }
  final endless
  endless state U {}
}
`;
  for (const given of [text, formatted]) expect(format({ path: "a.psc", text: given }).text).toBe(formatted);
});

const inProtocol = (item: string) => `protocol P(A, B) {\n  ${item}\n  endless state Next {}\n}`;
const headed = (head: string) => `${head} {\n  endless state Next {}\n}`;

test.each([
  [headed("protocol P(A, B) with notice"), "notice", /Did you mean `notices`/],
  [headed("protocol P(A, B) with"), "{", /Expected `notices`/],
  [headed("protocol P(A, B) notices"), "notices", /`with` must stand before/],
  [headed("protocol P with notices (A, B)"), "with", /stands after its roles/],
  [headed("with notices protocol P(A, B)"), "with", /stands after its roles/],
  [`${headed("protocol P(A, B)")} with notices`, "with", /stands after its roles/],
  [inProtocol("with notices"), "with", /stands after its roles/],
  [inProtocol("state S { A m to B with notices -> S }"), "with", /stands after its roles/],
  [headed("endless protocol P(A, B)"), "endless", /Only a state/],
  [inProtocol("endless initial state S {}"), "endless", /Write `initial endless state`/],
  [inProtocol("state S { endless initial state T {} }"), "endless", /Write `initial endless state`/],
  [inProtocol("endless final Done"), "endless", /final ends the run/],
  [inProtocol("state endless S {}"), "endless", /stands before `state`/],
  [inProtocol("state S endless {}"), "endless", /stands before `state`/],
  [inProtocol("endless S {}"), "S", /Expected `state`/],
  [inProtocol("endles state S {}"), "endles", /Did you mean `endless`/],
  [inProtocol("initial endles state S {}"), "endles", /Did you mean `endless`/],
  [inProtocol("message m(3)"), "3", /name of a field/],
  [inProtocol("state S { A m to B -> S"), "{", /never closed/],
  [inProtocol("state S {} }"), "}", /ends the protocol/],
])("%j is one error, and the next state is read", (text, place, wording) => {
  const { file, diagnostics } = parseText(text);
  expect(diagnostics.map(({ span }) => text.slice(span.start, span.end))).toEqual([place]);
  expect(`${diagnostics[0]!.message} ${diagnostics[0]!.help}`).toMatch(wording);
  expect(file.protocols[0]!.states.at(-1)).toMatchObject({ name: { text: "Next" }, endless: true });
});
