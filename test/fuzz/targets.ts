// Each target makes one input from a seed, throws if the product misbehaves on it, and says whether it was accepted.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { compile } from "../../src/compiler/compile.js";
import { format, renderFindings, verify, type Finding } from "../../src/index.js";
import { toFinding } from "../../src/diagnostics/finding.js";
import type { PayloadType } from "../../src/machine/payload-type.js";
import { Machines } from "../../src/projection/machines.js";
import { Malformed, Reader, Writer } from "../../src/runtime/bytes.js";
import { coderOf, decodePayload, encodePayload } from "../../src/runtime/payload/codec.js";
import { PayloadError } from "../../src/runtime/payload/payload-error.js";
import { randomPayload } from "../../src/runtime/payload/random-payload.js";
import { seeded } from "../../src/runtime/random.js";
import { parse } from "../../src/syntax/parse.js";
import { RandomTypes } from "../reference/random/types.js";
import { randomCompiled, specWith } from "../runtime/payload/support.js";

const corpus = (extension: string, ...folders: string[]) =>
  folders.flatMap((folder) =>
    readdirSync(folder)
      .filter((name) => name.endsWith(extension))
      .map((name) => readFileSync(`${folder}/${name}`, "utf8")),
  );
const typed = Array.from({ length: 20 }, (_, seed) => {
  const types = new RandomTypes(seed);
  return specWith(types.type(4).text, types.declarations.join("\n"));
});
const specs = [
  ...corpus(".psc", "specs", "test/conformance/rules", "test/conformance/notices", "test/conformance/interrupts"),
  ...typed,
];
const models = corpus(".ispl", "specs", "test/verify/ispl/semantics");
const oddities = [
  "\r",
  "\r\n",
  "\0",
  "\u00a0",
  "\ud800",
  "𝒳",
  "→",
  "“",
  '"',
  "/*",
  "*/",
  "--",
  "9".repeat(30),
  "__proto__",
  "constructor",
  "0",
  "4294967295",
  " endless ",
  " notices ",
  " with notices ",
  " interrupt ",
  " when failed",
  " with ",
];
const comments = [" // a\n", "\n// b\n", " /* c */ ", "\n\n/* d\n e */\n", "\n/// f\n", "\n\n", ";", ","];

function dice(seed: number) {
  const random = seeded(seed);
  const below = (count: number) => Math.floor(random() * count);
  return { random, below, oneOf: <T>(items: readonly T[]) => items[below(items.length)]! };
}

/** Most edits swap a word for one that stands in a like place, so that many inputs get past the parser. */
function mutated(texts: readonly string[], seed: number, extras: readonly string[]): string {
  const { below, oneOf } = dice(seed);
  const split = (text: string): string[] => text.match(/\s*(?:\/\/.*|--.*|\w+|->|\.\.|[^])/g) ?? [];
  const [parts, donor] = [split(oneOf(texts)), split(oneOf(texts))];
  for (let edits = 1 + below(3); edits > 0; edits--) {
    const [at, from] = [below(parts.length), below(donor.length)];
    const alike = parts.filter((_, index) => parts[index - 1] === parts[at - 1] || parts[index + 1] === parts[at + 1]);
    const kind = below(8);
    if (kind < 4) parts[at] = oneOf(alike) ?? "";
    else if (kind === 4) parts.splice(at, 1 + below(6));
    else if (kind === 5) parts.splice(at, below(2), ...donor.slice(from, from + below(12)));
    else for (let count = 1 + below(4); count > 0; count--) parts.splice(below(parts.length), 0, oneOf(extras));
  }
  return parts.join("");
}

function expectLocated(findings: readonly Finding[], source: { path: string; text: string }): void {
  for (const { line, column, endLine, message } of findings)
    assert(line >= 1 && column >= 1 && endLine >= line && message !== "" && !message.includes("[object"), message);
  renderFindings(findings, { sources: [source] });
}

const tree = (): PayloadType => ({
  fields: [
    { name: "children", type: { list: tree } },
    { name: "next", type: tree, optional: true },
  ],
});
const scalars: PayloadType[] = [
  "string",
  "bool",
  "float",
  "bytes",
  "json",
  "int",
  tree,
  { oneOf: ["a", "b"] },
  { int: { min: 0, max: 300 } },
  { fields: [] },
];

let last = { seed: 0, sample: randomCompiled(0) };

/** Compiling takes longer than decoding, so neighbouring seeds share a type. */
function sampleOf(seed: number) {
  if (last.seed !== seed) last = { seed, sample: randomCompiled(seed) };
  return last.sample;
}

export const targets: Record<string, (seed: number) => boolean> = {
  psc(seed) {
    const source = { path: "a.psc", text: mutated(specs, seed, oddities) };
    const { ok, diagnostics, analysis } = compile(source, { bounds: { states: 500 } });
    expectLocated(diagnostics.map(toFinding), source);
    const machines = ok && new Machines(analysis!.projection!);
    if (machines) for (const module of analysis!.modules) machines.of(module);
    return ok;
  },
  ispl(seed) {
    const source = { path: "a.ispl", text: mutated(models, seed, oddities) };
    const { findings, reachableStates } = verify(source, { timeout: 1 });
    expectLocated(findings, source);
    assert(reachableStates !== null || findings.length > 0);
    return reachableStates !== null;
  },
  fmt(seed) {
    const source = { path: "a.psc", text: mutated(specs, seed, comments) };
    const { text, findings } = format(source);
    if (findings.length > 0) return (assert.equal(text, source.text), false);
    const treeOf = (one: string) =>
      JSON.stringify(parse({ path: "", text: one }).file, (key, value) =>
        ["span", "head", "source", "doc"].includes(key) ? undefined : value,
      );
    assert.equal(treeOf(text), treeOf(source.text));
    assert.deepEqual(format({ path: "a.psc", text }), { text, findings: [] });
    return true;
  },
  payload(seed) {
    const { random, below, oneOf } = dice(seed);
    const typeOf = (depth: number): PayloadType => {
      if (depth === 0) return oneOf(scalars);
      const field = (_, at: number) => ({
        name: oneOf(["a", "__proto__", "b"].slice(at, at + 1)),
        type: typeOf(below(depth)),
        optional: below(2) > 0,
      });
      return below(2) ? { list: typeOf(depth - 1) } : { fields: Array.from({ length: below(4) }, field) };
    };
    const encoded = (type: PayloadType, value: unknown) => {
      const writer = new Writer();
      encodePayload(coderOf(type), value, writer, "payload");
      return writer.copy();
    };
    // Three in four are compiled from text, and come with their own account of their values.
    const { type, model } = seed % 4 ? sampleOf(Math.floor(seed / 16)) : { type: typeOf(below(4)), model: undefined };
    const bytes = [...encoded(type, randomPayload(type, random))];
    for (let edits = 1 + below(3); edits > 0; edits--)
      bytes.splice(
        below(bytes.length),
        below(2),
        ...Array.from({ length: below(5) }, () => oneOf([0, 1, 127, 128, 255, below(256)])),
      );
    let value: unknown;
    try {
      value = decodePayload(coderOf(type), new Reader(Uint8Array.from(bytes)), "payload");
    } catch (error) {
      if (error instanceof PayloadError || error instanceof Malformed) return false;
      throw error;
    }
    // Whatever reaches a handler is a value of its type.
    assert(model?.accepts(value) ?? true, "the value is not of its type");
    assert.deepEqual(decodePayload(coderOf(type), new Reader(encoded(type, value)), "payload"), value);
    return true;
  },
};
