import { readdirSync, readFileSync } from "node:fs";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { analyse } from "../../src/compiler/analyse.js";
import { generate } from "../../src/compiler/generate.js";
import { handlerKey, memberKey } from "../../src/machine/keys.js";
import { createAgent, memoryNetwork } from "../../src/runtime/index.js";
import { chain, tower } from "../compiler/large.js";
import { named, namedTypes, NAMES, TEXT, twinFiles, twins, wordy } from "./awkward.js";
import { generated, scratch } from "./support.js";

const write = scratch();
const read = (path: string) => readFileSync(path, "utf8");

/** Runs one conversation between agents `a` and `b`, and gives their finals. */
async function converse(opener, joiner, roles) {
  const transport = memoryNetwork();
  const [a, b] = await Promise.all([createAgent({ name: "a", transport }), createAgent({ name: "b", transport })]);
  const outcomes = await Promise.all([b.join(joiner), a.start(opener, { roles })]);
  await Promise.all([a.close(), b.close()]);
  return outcomes.map(({ final }) => final);
}

test.each(NAMES.map((name, index) => [name, index] as const))("%s works as a name", async (name, index) => {
  const module = await import(write(`name${index}.ts`, await generated(named(name), namedTypes(name))));
  const protocol = module[`${name}$`] ?? module[name];
  const payload = { [name]: [{ [name]: 7 }] };
  const received: string[] = [];
  const opener = protocol[memberKey(name)]({
    [handlerKey(name)]: ({ send }) => Object.values<Function>(send)[0]?.(payload),
  });
  const joiner = protocol.Other({ on: { [memberKey(name)]: (event) => received.push(JSON.stringify(event.payload)) } });
  expect(await converse(opener, joiner, { Other: "b" })).toEqual(["Done", "Done"]);
  expect(received).toEqual([JSON.stringify(payload)]);
});

test("comments and enum values stay text, and recursive types run", async () => {
  const code = await generated(wordy);
  expect(code).not.toMatch(/<\/script|<!--|^ *\/?\*.*@ts-nocheck/m);
  expect(code).toContain("`${x}` {{x}} {{name}} $&");
  const { Talk } = await import(write("wordy.ts", code));
  const payload = { word: TEXT, inner: { tree: { children: [{ children: [], forest: [{ children: [] }] }] } } };
  const received: unknown[] = [];
  const hearer = Talk.B({ on: { say: (event) => received.push(event.payload) } });
  await converse(Talk.A({ Start: ({ send }) => send.say(payload) }), hearer, { B: "b" });
  expect(received).toEqual([payload]);
});

test("two imported protocols of one name stay apart", async () => {
  const module = await import(write("twins.ts", await generated(twins, twinFiles)));
  const [first = "", second = ""] = Object.keys(module)
    .filter((name) => name.includes("Step") && module[name].A)
    .sort();
  const step = (name: string, x: unknown) => module[name].A({ S: ({ send }) => send.m({ x }) });
  const calls = Object.fromEntries([step(first, 1), step(second, "one")].map((role) => [role.name, role]));
  expect(Object.keys(calls)).toHaveLength(2);
  expect(await converse(module.Both.A({ calls }), module.Both.B({}), { B: "b" })).toEqual(["Done", "Done"]);
});

const fingerprint = async (text: string) => /fingerprint: "(\w+)"/.exec(await generated(text))?.[1];
const purchase = read("specs/purchase.psc");

test.each<[string, string | RegExp, string, boolean]>([
  ["comments", "  state Quoted", "  // Why.\n  /// What.\n  state Quoted", true],
  ["layout", /\n */g, "\r\n\r\n\t", true],
  ["the order of messages", /(  message request.*\n)(.*\n)/, "$2$1", true],
  ["the order of states", /(  state Quoted \{[^}]*\}\n)([^]*)(  final)/, "$2$1$3", true],
  ["the order of transitions", /(    Buyer ask .*\n)(.*\n)/, "$2$1", true],
  ["the order of finals", "Sold, Declined", "Declined, Sold", true],
  ["a bound", "int(0..)", "int(1..)", false],
  ["a field's name", "item:", "article:", false],
  ["whether a message streams", "message request", "stream message request", false],
  ["a transition", /(Advised \{\n).*\n/, "$1", false],
])("the fingerprint after an edit of %s", async (_, from, to, same) => {
  const text = purchase.replace(from, to);
  expect(text).not.toBe(purchase);
  expect((await fingerprint(text)) === (await fingerprint(purchase))).toBe(same);
});

test("a bundle of one role holds no other role's machine", () => {
  const stdin = { contents: 'export { PurchaseSeller } from "./generated/purchase.ts";', resolveDir: "." };
  const { outputFiles } = buildSync({ stdin, bundle: true, format: "esm", write: false });
  expect(outputFiles[0]?.text.match(/\bpurchase\w+Machine(?= =)/g)).toEqual(["purchaseSellerMachine"]);
});

test.each([
  ["bench/service", "quotes"],
  ["bench/durable", "orders"],
  ["bench/cancel", "cancel"],
  ["test/kill", "orders"],
])("the generated code in %s is fresh", async (folder, name) => {
  const compilation = analyse({ path: `../${name}.psc`, text: read(`${folder}/${name}.psc`) });
  expect(read(`${folder}/generated/${name}.ts`)).toBe(await generate(compilation));
});

test("generated/ is fresh", async () => {
  const names = readdirSync("specs").filter((name) => name.endsWith(".psc"));
  expect(readdirSync("generated").sort()).toEqual(names.map((name) => name.replace(/psc$/, "ts")).sort());
  for (const name of names) {
    const compilation = analyse({ path: `../specs/${name}`, text: read(`specs/${name}`) });
    expect(read(`generated/${name.replace(/psc$/, "ts")}`)).toBe(await generate(compilation));
  }
});

test.each([
  ["states", (size: number) => chain(size, (_, next) => `A m to B -> ${next}`)],
  ["protocols", (size: number) => tower(size, 1)],
])("the output grows in step with the number of %s", async (_, spec) => {
  expect((await generated(spec(200))).length / (await generated(spec(50))).length).toBeLessThan(4.3);
});
