import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { compile } from "../../src/compiler/compile.js";
import { inspect } from "../../src/compiler/inspect.js";
import { protocol } from "../joint/support.js";
import { tower } from "./large.js";

const inspected = (text: string) => inspect(compile({ path: "main.psc", text })).protocols;
const spec = (name: string) => readFileSync(new URL(`../../specs/${name}.psc`, import.meta.url), "utf8");

test.each([
  [spec("purchase"), "always", 0],
  [spec("travel-saga"), "possibly", 1],
  [spec("teamwork"), "possibly", 2],
  [spec("clarification"), "possibly", "unbounded"],
  [tower(20, 2), "always", 20],
  [protocol("initial state S { A a to B -> S }"), "never", 0],
  [protocol("initial state S { A a to B -> Done; A b to B -> Stuck } state Stuck { } final Done"), "possibly", 0],
  [protocol("initial state S { A a to B -> Done } state Spare { call P(A, B, C, G, K) } final Done"), "always", 0],
])("termination and depth %#", (text, terminates, depth) => {
  expect(inspected(text)[0]).toMatchObject({ terminates, depth });
});

test("lists named states and finals", () => {
  const text = protocol(
    "initial state S { A a to B then B b to C -> T } state T { B a to C -> Done } state Spare { } final Done",
  );
  expect(inspected(text)[0]?.states).toMatchObject([
    { name: "S", reachable: true },
    { name: "T", reachable: true, validSenders: ["B", "C"] },
    { name: "Spare", reachable: false, validSenders: [] },
    { name: "Done", reachable: true },
  ]);
});

test("lists the streamed messages, if there are any", () => {
  expect(inspected(spec("model-answer"))[0]?.streams).toEqual(["thought", "token"]);
  expect(inspected(spec("purchase"))[0]).not.toHaveProperty("streams");
});

test("has no protocols after an error that stops the checks", () => expect(inspected("protocol")).toEqual([]));

const example = (name: string) => readFileSync(`test/conformance/notices/ok--${name}.psc`, "utf8");

test("lists each notice with its sender, recipient, line and reason", () => {
  expect(inspected(spec("purchase"))[0]?.notices).toEqual([]);
  expect(inspected(example("order-only"))[0]?.notices).toEqual([
    { from: "Bank", to: "Warehouse", line: 7, because: "blind" },
  ]);
  expect(inspected(example("before-and-after-an-each"))[0]?.notices).toMatchObject([
    { from: "Clerk", to: "Homes", line: 7 },
    { from: "Clerk", to: "Office", line: 7 },
  ]);
});

test("a notice in an imported callee names its file", () => {
  const pass = "message m\nsubprotocol Pass(X, Y, Z) { initial state S { X m to Y then Z m to X -> Done } final Done }";
  const text = `import { Pass } from "./pass.psc"
    protocol P(A, B, C) with notices { initial state S { call Pass(A, B, C) } final Done }`;
  const { protocols } = inspect(
    compile({ path: "main.psc", text }, { load: () => ({ path: "pass.psc", text: pass }) }),
  );
  expect(protocols[0]?.notices).toEqual([{ from: "X", to: "Z", file: "pass.psc", line: 2, because: "blind" }]);
});

test("an inherited transition is one place, with the earliest of its copies' reasons", () => {
  const [inherited] = inspected(`message m; message stop
    protocol P(A, B, C) with notices {
      initial state Start { A m to {B, C} -> Open }
      state Open { A stop to B -> Done
        initial state Contested { C m to A -> Waiting }
        state Waiting { A m to {B, C} -> Contested }
      }
      final Done
    }`);
  expect(inherited?.notices).toEqual([{ from: "A", to: "C", line: 4, because: "race" }]);
});

test("regions are listed in the order written, with their keepers and interrupts", () => {
  const [protocol] = inspected(readFileSync("test/conformance/interrupts/ok--warehouse-dies.psc", "utf8"));
  const interrupts = ["Customer cancel to Shop", "when failed(Warehouse): Shop sorry to Customer"];
  expect(protocol?.regions).toEqual([{ state: "Fulfilling", keeper: "Shop", interrupts }]);
});
