import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { analyse } from "../../src/compiler/analyse.js";
import { tower } from "../compiler/large.js";
import { randomSpec } from "../reference/random-spec.js";
import { scale } from "../scale.js";
import { named, namedTypes, NAMES, twinFiles, twins, wordy } from "./awkward.js";
import { covered, orderProgram, orderTwins, reception } from "./notices.js";
import { delivery, deliveryProgram, wrongDeliveries } from "./regions.js";
import { generated, scratch, typeChecker } from "./support.js";

const write = scratch();
const outputs = new Map(globSync(["generated/*.ts", "examples/**/*.ts"]).map((path) => [path, resolve(path)]));
const add = async (name: string, text: string, files?: Record<string, string>) =>
  outputs.set(name, write(`${name}.ts`, await generated(text, files)));

const conforming = globSync("test/conformance/**/ok--*.psc");
for (const [index, path] of conforming.entries())
  outputs.set(path, write(`ok${index}.ts`, await generated(readFileSync(path, "utf8"))));
for (const [kind, features] of [{}, { calls: true }, { calls: true, groups: true }].entries())
  for (let seed = 0, found = 0; found < 4 * scale; seed++) {
    const text = randomSpec(seed, features);
    if (!analyse({ path: "random.psc", text }).ok) continue;
    await add(`random${kind}-${seed}`, text);
    found++;
  }
for (const [index, name] of NAMES.entries()) await add(`name${index}`, named(name), namedTypes(name));
await add("wordy", wordy);
await add("twins", twins, twinFiles);
await add("tower", tower(16, 1));
await add(
  "nest",
  `message down message up message back
  protocol Nest(A, B) {
    initial state Start { A down to B -> Deeper  A up to B -> Done }
    state Deeper { call Nest(A, B) { Done -> Back } }
    state Back { A back to B -> Done }
    final Done
  }`,
);
await add(
  "errand",
  `message m
  subprotocol Leaf(A, B) { initial state S { A m to B -> Done } final Done }
  subprotocol Middle(A, B) { initial state S { A m to B -> C } state C { call Leaf(A, B) } final Done }
  protocol Short(A, B) { initial state C { call Leaf(A, B) } final Done }
  protocol Long(A, B) { initial state C { call Middle(A, B) } final Done }`,
);
await add("covered", covered);
await add("delivery", delivery);
await add("reception", reception);
for (const [name, text] of Object.entries(orderTwins)) {
  await add(`${name}/order`, text);
  outputs.set(`${name} program`, write(`${name}/program.ts`, orderProgram));
}

const prelude = `
  import type { Agent } from "psc-lang/runtime";
  import { Purchase } from ${JSON.stringify(resolve("generated/purchase.js"))};
  import { Clarification, Reply } from ${JSON.stringify(resolve("generated/clarification.js"))};
  import { testRole } from "psc-lang/testing";
  import { Leaf, Long, Middle, Short, type LeafAHandlers } from "./errand.js";
  import { Nest } from "./nest.js";
  import { P0, P16 } from "./tower.js";
  declare const agent: Agent;
  export const used = [agent, Purchase, Clarification, Reply, Nest, P0, P16, Leaf, Long, Middle, Short, testRole];
  export type Used = LeafAHandlers;`;

const purchase = `
  const buyer = Purchase.Buyer({
    init: (input: { item: string; budget: number }) => input,
    Start: ({ data, send }) => send.request({ item: data.item }),
    Quoted: ({ data, last, send }) => (last.price <= data.budget ? send.accept() : send.ask({ price: last.price })),
    Advised: async ({ send }) => send.reject(),
  });
  const { final } = await agent.start(buyer, { roles: { Seller: "s", Advisor: "a" }, input: { item: "", budget: 1 } });
  switch (final) { case "Sold": break; case "Declined": break; default: final satisfies never; }`;
const inline = `
  Clarification.Asker({
    init: (question: string) => ({ question }),
    Start: ({ data, send }) => send.ask(data),
    calls: { "Reply.Debtor": Reply.Debtor({ Owing: ({ send }) => send.answer({ text: "" }) }) },
  });`;
const separate = `
  const debtor = Reply.Debtor({
    init: (caller: { depth: number }) => ({ depth: caller.depth + 1 }),
    Owing: ({ data, send }) => (data.depth > 3 ? send.answer({ text: "" }) : send.ask({ question: "" })),
  });
  agent.serve(Clarification.Answerer({ init: () => ({ depth: 0 }), calls: { "Reply.Debtor": debtor } }));`;
const recursive = `
  const nest = Nest.A({
    init: (outer: { depth: number }) => ({ depth: outer.depth + 1 }),
    Start: ({ data, send }) => (data.depth < 3 ? send.down() : send.up()),
    Back: ({ send }) => send.back(),
  });
  (await agent.start(nest, { roles: { B: "b" }, input: { depth: 0 } })).data.depth.toFixed();`;
const deep = `
  const last = P16.A({ init: (count: number) => count, S: ({ send }) => send.m() });
  P0.A({ init: () => 1, calls: { "P16.A": last } });`;
const annotated = `
  const handlers: LeafAHandlers<string, { name: string }> = { init: (name) => ({ name }), S: ({ send }) => send.m() };
  Short.A({ init: () => "", calls: { "Leaf.A": Leaf.A(handlers) } });`;
const explicit = `
  Leaf.A<string, { name: string }>({ init: (name) => ({ name }), S: ({ data, send }) => (data.name.trim(), send.m()) });
  Leaf.A<"a", string>({ S: ({ send }) => send.m() });`;
const general = `
  export class Plain<T> implements LeafAHandlers<T> { S: LeafAHandlers<T>["S"] = ({ send }) => send.m(); }
  export interface More<T> extends LeafAHandlers<T> { more: T }
  export const plain = <T>() => Leaf.A<T>(new Plain<T>());
  export const made = <I, D>(init: (input: I) => D) => Leaf.A({ init, S: ({ send }) => send.m() });
  export const handed = <I, D>(handlers: LeafAHandlers<I, D>) => Leaf.A(handlers);
  export const long = <T>(init: () => T) =>
    Long.A({ calls: { "Middle.A": Middle.A({ init, S: ({ send }) => send.m() }), "Leaf.A": plain<T>() } });
  Short.A<number>({ calls: { "Leaf.A": plain<number>() } });`;
const leaf = `
  const leaf = Leaf.A({ init: (text: string) => text.length, S: ({ send }) => send.m() });
  Short.A<string>({ calls: { "Leaf.A": leaf } });
  Short.A<number, string>({ init: (count) => count.toFixed(), calls: { "Leaf.A": leaf } });`;
const handedOn = `
  const middle = Middle.A({ init: (text: string) => text, S: ({ send }) => send.m() });
  const leaf = Leaf.A({ init: (text: string) => text.length, S: ({ send }) => send.m() });
  Long.A<string>({ calls: { "Middle.A": middle, "Leaf.A": leaf } });
  const declared: import("./errand.js").LongAHandlers<string> = { calls: { "Middle.A": middle, "Leaf.A": leaf } };
  Long.A(declared);`;
const apart = `
  const debtor = Reply.Debtor({ init: () => ({ clear: false }), Owing: ({ send }) => send.answer({ text: "" }) });
  Clarification.Asker<{ question: string }>({ Start: ({ data, send }) => send.ask(data), calls: { "Reply.Debtor": debtor } });`;
const alongside = `
  const seller = Purchase.Seller({ init: (price: number) => ({ price }), quote: ({ data, send }) => send.quote(data) });
  const advisor = Purchase.Advisor({ Consulting: ({ send }) => send.advice({ buy: true }) });
  await testRole(Purchase, advisor, { alongside: [{ role: advisor }, { role: seller, input: 1 }] });
  const companions: import("psc-lang/testing").Companion[] = [{ role: seller, input: 1 }];
  await testRole(Purchase, advisor, { alongside: companions, check: ({ outcome }) => outcome?.final });
  await testRole(Purchase, advisor);`;

const unneeded = `
  import { Reception } from "./reception.js";
  const visitor = Reception.Visitor({ init: () => ({ n: 1 }), Start: ({ send }) => send.knock() });
  (await agent.join(visitor)).data?.n.toFixed();
  await testRole(Reception, visitor, { check: ({ outcome }) => outcome?.data?.n });
  (await agent.start(visitor, { roles: { Caller: "c", Desk: "d" } })).data.n.toFixed();
  agent.serve(visitor, { onOutcome: ({ data }) => data.n.toFixed() });
  type Shape = import("./reception.js").ReceptionDeskShape;
  export const joined = <S extends Shape, D>(role: import("psc-lang/runtime/v1").Role<S, unknown, D>): Promise<D> =>
    agent.join(role).then(({ data }) => data);`;
const variants = `
  import { Hire, Report, Trust } from "./covered.js";
  const author = Report.Author({ Start: ({ last, send }) => send.report({ text: last?.topic ?? "" }) });
  const { data } = await agent.join(Hire.Expert({ init: () => 1, calls: { "Report.Author": author } }));
  Trust.Expert({ calls: { "Report.Author": author } });
  Report.Archive({ end: ({ final }) => final === "Good" || final === "Bad|Good" });
  data.toFixed();`;

const right = {
  "with a role that may not be needed": unneeded,
  "with one callee for all its variants": variants,
  "with handlers of a declared type": annotated,
  "with both type arguments": explicit,
  "with type parameters of its own": general,
  "with the input's type, and a callee with data of its own": leaf,
  "with the input's type, and callees that hand it on": handedOn,
  "with the input's type, and callees that ignore it": apart,
  "with roles alongside": alongside,
  "with init": purchase,
  "without init":
    "agent.serve(Purchase.Seller({ quote: ({ last, send }) => send.quote({ price: last.item.length }) }));",
  "with inline calls": inline,
  "with an inline callee that has init": separate.replace(/const debtor = ([^]*?\}\));\n([^]*)debtor/, "$2$1"),
  "with separate calls": separate,
  "with a root that calls itself": recursive,
  "with data handed down a long chain": deep,
  "with interrupts": deliveryProgram,
};

// Each is right code with one edit.
const wrong: [fault: string, code: string, from: string | RegExp, to: string, error: RegExp][] = [
  ["a missing handler", purchase, /Advised: .*/, "", /'Advised' is missing/],
  ["a forbidden message", purchase, "send.reject()", "send.ask({ price: 1 })", /'ask' does not exist/],
  ["a wrong payload", purchase, "item: data.item", "item: data.budget", /'number' is not assignable to type 'string'/],
  ["an unhandled outcome", purchase, 'case "Declined": break;', "", /"Declined"/],
  ["a forbidden pass", purchase, "({ send }) => send.reject()", "({ pass }) => pass()", /'pass' does not exist/],
  ["a missing role in the cast", purchase, ', Advisor: "a"', "", /'Advisor' is missing/],
  ["a missing entry in calls", inline, /calls: .*/, "calls: {},", /"Reply.Debtor"' is missing/],
  ["a callee that cannot take its caller's data", separate, "{ depth: 0 }", "{ level: 0 }", /'depth' is missing/],
  [
    "a root that cannot take its own data",
    recursive,
    "outer.depth + 1",
    "String(outer.depth)",
    /'string' is not assignable/,
  ],
  ["declared handlers that lack init", annotated, "init: (name) => ({ name }),", "", /'init' is missing/],
  ["a type for the data with no init", explicit, "init: (name) => ({ name }),", "", /'init' is missing/],
  ["a stated input that a callee cannot take", leaf, "A<string>", "A<boolean>", /'boolean' is not assignable/],
  ["a stated input, and a callee that hands on other data", handedOn, "=> text,", "=> !text,", /not assignable/],
  [
    "a stated input, and a callee that cannot take its own data",
    apart,
    "init: () =>",
    "init: (_: { question: string }) =>",
    /'question' is missing|not assignable/,
  ],
  ["a role alongside with no input", alongside, ", input: 1 }] });", " }] });", /'input' is missing/],
  ["a role alongside with the wrong input", alongside, "input: 1", 'input: ""', /'string' is not assignable/],
  ["data that an unneeded role lacks", unneeded, ").data?.n", ").data.n", /possibly 'undefined'/],
  ["data that it lacks under test", unneeded, "outcome?.data?.n", "outcome?.data.n", /possibly 'undefined'/],
  ["a last message that a notice does not bring", variants, "last?.topic", "last.topic", /possibly 'undefined'/],
  ["wrong data far up a chain", deep, "() => 1", '() => ""', /'string' is not assignable to type 'number'/],
  ...wrongDeliveries.map(([fault, ...edit]): (typeof wrong)[number] => [fault, deliveryProgram, ...edit]),
];

const rights = Object.entries(right).map(([name, code], i) => [name, write(`right${i}.ts`, prelude + code)] as const);
const wrongs = wrong.map(
  ([fault, code, from, to, error], i) =>
    [fault, write(`wrong${i}.ts`, prelude + code.replace(from, to)), error] as const,
);
const errors = typeChecker([...outputs.values(), ...[...rights, ...wrongs].map(([, path]) => path)]);

test("generated code and the examples type-check under the strictest options", () => {
  expect(conforming.length).toBeGreaterThan(10);
  expect([...outputs].flatMap(([name, path]) => errors(path).map((error) => `${name}: ${error}`))).toEqual([]);
});

test.each(rights)("right code compiles %s", (_, path) => expect(errors(path)).toEqual([]));

test.each(wrongs)("%s does not compile", (_, path, error) => expect(errors(path).join("\n")).toMatch(error));
