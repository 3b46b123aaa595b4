import { expect, test } from "vitest";
import { arrowsOf } from "../../src/joint/graph.js";
import type { Arrow } from "../../src/joint/model.js";
import { describeNode, eventKey, printDuration, printTransition } from "../../src/joint/print.js";
import { jointOf, nodeOf, protocol, transitionsOf } from "./support.js";

const callee = "subprotocol Q(X, Y) { initial state S { X a to Y -> Yes; X b to Y -> No } final Yes, No }";
const lowerBody = (body: string) => jointOf(protocol(`${body} final Done`) + callee).own[0]!;
const only = (text: string) => transitionsOf(lowerBody(`initial state S { ${text} -> Done }`).entry.to)[0]!;
const started = ({ starts }: Arrow) => starts.map(({ state }) => state.name);

test("a child overrides its parent's transition with the same first event", () => {
  const p = lowerBody(`initial state Outer {
    A a to {B, C} -> Done; A b to B -> Done
    initial state Inner { A a to {C, B} -> Inner }
  }`);
  expect(transitionsOf(p.entry.to).map(printTransition)).toEqual(["A a to {C, B}", "A b to B"]);
});

test("steps of `then` are made once, shared across triggers, and inherit nothing", () => {
  const p = lowerBody(`initial state Outer {
    A a to B then B b to A -> Two; after 1s: A a to B then B b to A -> Two
    initial state One { } state Two { }
  }`);
  const steps = new Set(["One", "Two"].flatMap((name) => transitionsOf(nodeOf(p, name)).map(({ to }) => to)));
  expect([...steps].map(describeNode)).toEqual(["the step before `B b to A`"]);
  expect([...steps][0]?.state?.name).toBe("Outer");
});

test("an arrow starts the timers of the states that it enters", () => {
  const p = lowerBody(`initial state Outer {
    after 1m: A c to B -> Done
    initial state Inner { after 1s: A a to B -> Inner; B a to A -> Outer; B b to A then A b to B -> Outer; B c to A -> Other }
    state Other { }
  }`);
  const [again, outer, step, sibling] = transitionsOf(nodeOf(p, "Inner"));
  const last = transitionsOf(step!.to)[0];
  expect([p.entry, again, outer, step, last, sibling].map((arrow) => started(arrow!))).toEqual([
    ["Inner", "Outer"],
    ["Inner"],
    ["Inner", "Outer"],
    [],
    ["Inner", "Outer"],
    [],
  ]);
});

test("a dialogue has one end per outcome, and its names stay inside", () => {
  const p = lowerBody(`initial state S {
    each m in G with A { A a to m then { m a to A into Keen; m b to A into Keen; after 1s: A c to m } } -> T
  } state T { A a to Keen -> Done }`);
  const opening = transitionsOf(arrowsOf(p.entry.to)[0]!.to)[0]!;
  expect(started(opening)).toEqual(["S"]);
  expect(opening.to.names.get("m")).toBe("one");
  expect(p.nodes.flatMap((node) => (node.kind === "end" ? [node.outcome] : []))).toEqual(["Keen", undefined]);
  expect([...nodeOf(p, "T").names].slice(5)).toEqual([["Keen", "group"]]);
  expect(p.nodes.map(({ index }) => index)).toEqual([...p.nodes.keys()]);
});

test("a call goes on by the first line that matches, or by name", () => {
  const p = lowerBody(`initial state S { call Q(A, B) { No -> T; _ -> Done; Yes -> T } }
    state T { call Q(A, B) } final No`);
  const exits = (name: string) => {
    const node = nodeOf(p, name);
    return node.kind === "call" && [...node.exits].map(([final, { to }]) => `${final}: ${describeNode(to)}`);
  };
  expect(exits("S")).toEqual(["No: state `T`", "Yes: final `Done`"]);
  expect(exits("T")).toEqual(["No: final `No`"]);
});

test("parallel calls find their hub", () => {
  const { to } = lowerBody("initial state S { call Q(B, A) and Q(A, C) { (Yes, _) -> Done; _ -> S } }").entry;
  expect(to).toMatchObject({ hub: "A", lines: [{ pattern: ["Yes", undefined] }, { pattern: [undefined, undefined] }] });
});

test.each([
  "after 90s: A a to {B, G - K} and decides x",
  "when 2 * count(G) >= count(K) and count(G) != 3: A picks some T[2..] in G and a to one w in T",
  "otherwise: any m in G a to A",
])("prints %s as written", (text) => expect(printTransition(only(text))).toBe(text));

test("prints a duration in its largest whole unit", () => {
  expect([0, 1500, 60_000, 7_200_000].map(printDuration)).toEqual(["0ms", "1500ms", "1m", "2h"]);
});

test("event keys ignore only the order that does not matter", () => {
  const key = (text: string) =>
    eventKey(only(`A picks one w in G then ${text}`).to.protocol.nodes.flatMap(transitionsOf).at(-1)!.event);
  expect(key("A a to {B, C} and b to G")).toBe(key("A b to G and a to {C, {B}}"));
  expect(key("A a to one w in K")).toBe(key("A picks one w in K and a to w"));
  expect(key("A a to w and picks one w in K")).not.toBe(key("A picks one w in K and a to w"));
  expect(key("A a to B")).not.toBe(key("A b to B"));
});
