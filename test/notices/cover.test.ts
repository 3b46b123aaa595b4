// Which protocols `with notices` covers.
import { expect, test } from "vitest";
import { simulate } from "../../src/compiler/simulate.js";
import { completed } from "./support.js";

const messages = "message a; message b; message c\n";
/** It passes on its own, but `Z` does not hear it end. */
const relay = "subprotocol Relay(X, Y, Z) { initial state S { Z a to X then X b to Y -> Done } final Done }\n";
/** It needs a notice on its own. */
const gap = (head = "") =>
  `subprotocol Gap(X, Y, Z)${head} { initial state S { X a to Y then Z b to X -> Done } final Done }\n`;
const caller = (name: string, callee: string, next: string, head = " with notices") =>
  `protocol ${name}(A, B, C)${head} { initial state S { call ${callee}(A, B, C) { Done -> T } } state T { ${next} -> Done } final Done }\n`;

test("a callee has notices only in the runs of the protocol that needs them", async () => {
  const [asking, other] = [caller("P", "Relay", "C c to A"), caller("Q", "Relay", "B c to A", "")];
  const both = completed(messages + asking + other + relay);
  expect(both.codes).toEqual([]);
  expect(both.noticesOf("P")).toEqual(["X b to Y + Z (blind)"]);
  expect(both.noticesOf("Q")).toEqual([]);
  expect(both.noticesOf("Relay")).toEqual([]);
  // Neither is any different for sharing a file with the other.
  expect(both.machinesOf("P")).toEqual(completed(messages + asking + relay).machinesOf("P"));
  expect(both.machinesOf("Q")).toEqual(completed(messages + other + relay).machinesOf("Q"));
  expect(await simulate(both.compilation, { protocol: "P" })).toMatchObject({ final: "Done", notices: 1 });
  expect(await simulate(both.compilation, { protocol: "Q" })).toMatchObject({ final: "Done", notices: 0 });
});

test("two protocols that ask get notices of their own in one callee", () => {
  const { codes, noticesOf } = completed(
    messages + caller("P", "Relay", "C c to A") + caller("Q", "Relay", "B c to A") + relay,
  );
  expect([codes, noticesOf("P"), noticesOf("Q")]).toEqual([[], ["X b to Y + Z (blind)"], []]);
});

test.each([
  ["all its callers are covered", caller("P", "Gap", "A c to B") + gap(), []],
  ["one caller is not", caller("P", "Gap", "A c to B") + caller("Q", "Gap", "A c to B", "") + gap(), ["blind"]],
  ["it asks itself", caller("Q", "Gap", "A c to B", "") + gap(" with notices"), []],
  ["it asks and has no caller", gap(" with notices"), []],
  ["it has no caller", gap(), ["blind"]],
  ["it can be started", caller("P", "Gap", "A c to B") + gap().slice("sub".length), ["blind"]],
])("a callee that needs notices, when %s", (_, text, codes) => {
  expect(completed(messages + text).codes.filter((code) => code !== "unused")).toEqual(codes);
});

test("a callee's notices do not mend the caller that does not ask", () => {
  const text = caller("Q", "Relay", "C c to A", "") + relay.replace("Z) {", "Z) with notices {");
  const { codes, compilation } = completed(messages + text);
  expect(codes).toEqual(["blind"]);
  expect(compilation.diagnostics[0]?.fix?.title).toBe("Add `with notices` to `Q`");
});

test("an imported callee is covered", () => {
  const { codes, noticesOf } = completed(
    `import { Gap } from "gap.psc"\nmessage c\n${caller("P", "Gap", "A c to B")}`,
    {
      "gap.psc": `message a; message b\n${gap()}`,
    },
  );
  expect([codes, noticesOf("P")]).toEqual([[], ["X a to Y + Z (blind)"]]);
});

test("a fault in a callee is reported once, however many variants it has", () => {
  const stuck = relay.replace("final Done", "state Lost { X c to Y -> Done } final Done");
  const text = caller("P", "Relay", "C c to A") + caller("Q", "Relay", "B c to A", "") + stuck;
  expect(completed(messages + text).codes).toEqual(["unreachable-state"]);
});

test("two variants that meet in one conversation have different names", async () => {
  const text = `${messages}${relay}${caller("Inner", "Relay", "C c to A").replace("protocol", "subprotocol")}
protocol Outer(A, B, C) {
  initial state S { call Inner(A, B, C) { Done -> T } }
  state T { call Relay(A, B, C) }
  final Done
}`;
  const { codes, compilation, machinesOf } = completed(text);
  expect(codes).toEqual([]);
  expect(new Set(machinesOf("Outer").map(({ protocol }) => protocol.name))).toEqual(
    new Set(["Outer", "Inner", "Relay", "Relay$Inner"]),
  );
  expect(await simulate(compilation)).toMatchObject({ final: "Done", notices: 1 });
});

test("a protocol is the same whether or not its variants meet others in a caller's conversation", () => {
  const inner = messages + relay + caller("Inner", "Relay", "C c to A");
  const outer = `protocol Outer(A, B, C) {
  initial state S { call Inner(A, B, C) { Done -> T } }
  state T { call Relay(A, B, C) }
  final Done
}`;
  expect(completed(inner + outer).machinesOf("Inner")).toEqual(completed(inner).machinesOf("Inner"));
});

test("variants have different names even if the protocols that cover them do not", async () => {
  const library = (name: string, sender: string) => `import { Fork, c } from "fork.psc"
subprotocol Inner(A, B, C, D) with notices {
  initial state S { call Fork(A, B, C, D) { Done -> T } }
  state T { ${sender} c to {A, B, C, D} -> Done }
  final Done
}
subprotocol ${name}(A, B, C, D) { initial state S { call Inner(A, B, C, D) } final Done }`;
  const { codes, compilation, machinesOf } = completed(
    `import { First } from "first.psc"\nimport { Second } from "second.psc"
protocol Main(A, B, C, D) {
  initial state S { call First(A, B, C, D) { Done -> T } }
  state T { call Second(A, B, C, D) }
  final Done
}`,
    {
      "fork.psc": `${messages}subprotocol Fork(X, Y, Z, V) { initial state S { Z a to {X, V} then X b to Y -> Done } final Done }`,
      "first.psc": library("First", "C"),
      "second.psc": library("Second", "D"),
    },
  );
  const forks = machinesOf("Main").flatMap(({ protocol: { name } }) => (name.startsWith("Fork") ? name : []));
  expect([codes, new Set(forks)]).toEqual([[], new Set(["Fork$Inner", "Fork$Inner_2"])]);
  expect(await simulate(compilation)).toMatchObject({ final: "Done", notices: 2 });
});

test("protocols that call each other are each completed for their own runs", async () => {
  const half = (name: string, other: string) => `protocol ${name}(A, B, C) with notices {
  initial state S { A a to B -> Done; A b to B -> T }
  state T { call ${other}(C, A, B) { Done -> U } }
  state U { B c to C -> Done }
  final Done
}\n`;
  const { codes, compilation } = completed(messages + half("P", "Q") + half("Q", "P"));
  expect(codes).toEqual([]);
  for (let seed = 0; seed < 5; seed++)
    expect(await simulate(compilation, { protocol: "Q", seed })).toMatchObject({ final: "Done" });
});
