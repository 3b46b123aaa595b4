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
