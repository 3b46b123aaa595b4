import { runInNewContext } from "node:vm";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Malformed, Reader, Writer } from "../../../src/runtime/bytes.js";
import { makePatch } from "../../../src/runtime/store/patch.js";
import { readValues, UnsavableError, writeValues } from "../../../src/runtime/store/values.js";
import { deepStrictEqual } from "node:assert";

function bytesOf(value: unknown, shared?: unknown): Uint8Array {
  const writer = new Writer();
  writeValues(writer, [["data", value]], shared);
  return writer.copy();
}
const saved = <T>(value: T) => readValues(new Reader(bytesOf(value)))[0] as T;

const anything = fc.anything({
  withBigInt: true,
  withBoxedValues: true,
  withMap: true,
  withSet: true,
  withSparseArray: true,
  withTypedArray: true,
  withUnicodeString: true,
});

test("random values come back as from structuredClone", () => {
  fc.assert(
    fc.property(anything, (value) => deepStrictEqual(saved([value, value]), structuredClone([value, value]))),
    { seed: 1, numRuns: 1000 },
  );
});

const buffer = Uint8Array.from({ length: 16 }, (_, index) => index).buffer;
const samples = [
  [undefined, null, -0, NaN, -Infinity, 2 ** 53, -5, 0.1, -(2n ** 70n), "", "a\ud800", "\ufeffé"],
  { b: 1, a: 2, "\udc00": 3 },
  JSON.parse('{"__proto__": {"x": 1}}'),
  Object.assign([1], { 3: 2, note: "x", length: 6 }),
  [new Date(5), /a\/b/giu, Object(1n), Object("ab"), Object(false)],
  [buffer, new DataView(buffer, 1, 3), new Float64Array(buffer, 8), new BigInt64Array(1)],
  new Map([[{ a: 1 }, new Set([1, "1"])]]),
];

test.each(samples.map((sample) => [sample]))("%o comes back as from structuredClone", (value) => {
  deepStrictEqual(saved(value), structuredClone(value));
  expect(Object.keys(saved(value))).toEqual(Object.keys(value));
});

test("the format stays as it is", () => {
  expect(Buffer.from(bytesOf(samples)).toString("hex")).toMatchSnapshot();
});

test("errors, Buffers, invalid dates, objects without a prototype and those of another realm are kept", () => {
  const error = new RangeError("far", { cause: { code: 1 } });
  expect(saved(error)).toBeInstanceOf(RangeError);
  expect(saved(error)).toMatchObject({ message: "far", stack: error.stack, cause: { code: 1 } });
  deepStrictEqual(saved(Buffer.from("ab")), Buffer.from("ab"));
  expect(bytesOf(Buffer.from("ab")).length).toBe(5);
  expect(saved(new Date(NaN)).getTime()).toBeNaN();
  expect(Object.getPrototypeOf(saved(Object.create(null)))).toBeNull();
  deepStrictEqual(saved(runInNewContext("({ a: [new Map([[1, 2]])] })")), { a: [new Map([[1, 2]])] });
});

test("roots are one graph, and the shared object is not looked into", () => {
  const [shared, other] = [{ pool() {} }, {}];
  const ring = new Map<string, unknown>([["shared", shared]]);
  ring.set("ring", ring);
  const writer = new Writer();
  const roots = Object.entries({ a: ring, b: { ring }, c: shared, d: [new Int8Array(buffer), buffer] });
  writeValues(writer, roots, shared);
  const [a, b, c, d] = readValues(new Reader(writer.copy()), other) as any[];
  expect([
    a.get("ring") === a,
    b.ring === a,
    a.get("shared") === other,
    c === other,
    d[0].buffer === d[1],
  ]).not.toContain(false);
});

class Order {}
class Lines extends Array {}
test.each<[unknown, string]>(
  [
    [{ order: { lines: [1, 2, { total() {} }] } }, "data.order.lines[2].total is a function"],
    [{ "a b": Symbol() }, 'data["a b"] is a symbol'],
    [{ [Symbol("k")]: 1 }, "data[Symbol(k)] is a property with a symbol for its key"],
    [new Map([["k", new Order()]]), 'data.get("k") is an instance of Order'],
    [new Map([[new WeakMap(), 1]]), "data.keys()[0] is an instance of WeakMap"],
    [new Set([1, Promise.resolve()]), "data.values()[1] is a promise"],
    [new Lines(), "data is an instance of Lines"],
    [Object.defineProperty({}, "x", { get: () => 1, enumerable: true }), "data.x is a getter"],
    [Object.defineProperty([1], 0, { get: () => 1 }), "data[0] is a getter"],
    [Object.defineProperty({}, "x", { value: 1 }), "data.x is a property that is not enumerable"],
    [Object.assign(new Error(), { code: 1 }), "data.code is a property added to a built-in object"],
    [Object.assign(new Date(), { zone: 1 }), "data.zone is a property added to a built-in object"],
    [Object.assign(new Uint8Array(2), { x: 1 }), "data.x is a property added to a built-in object"],
    [new Uint8Array(new SharedArrayBuffer(1)), "data.buffer is an instance of SharedArrayBuffer"],
    [Object.create({ a: 1 }), "data is an object with a prototype of its own"],
  ].map(([value, text]) => [text, value] as never),
)("%s", (text, value) => {
  expect(() => bytesOf(value)).toThrow(UnsavableError);
  expect(() => bytesOf(value)).toThrow(`${String(text)}, which cannot be saved`);
});

test.each<(next: unknown) => unknown>([
  (next) => ({ next }),
  (next) => new Map([[1, next]]),
  (next) => Object.assign([], { next }),
])("nesting works up to a stated limit (%#)", (wrap) => {
  const nested = (depth: number) => Array.from({ length: depth }).reduce(wrap, 0);
  expect(bytesOf(saved(nested(1100)))).toEqual(bytesOf(nested(1100)));
  for (const depth of [1101, 100_000])
    expect(() => bytesOf(nested(depth))).toThrow(/^.{0,200} more than 1100 objects deep/);
});

test("appending to a list leaves the other bytes alone", () => {
  const items = Array.from({ length: 500 }, (_, id) => ({ id }));
  const data = { log: [{}], items, again: [...items] };
  const before = bytesOf(data);
  data.log.push({});
  expect(makePatch(before, bytesOf(data)).length).toBeLessThan(30);
});

test("bad bytes throw only Malformed", () => {
  const good = bytesOf(samples);
  const bad = [Uint8Array.from({ length: 100_000 }, (_, index) => (index % 2 ? 15 : 1))];
  for (let at = 0; at < good.length; at++) {
    expect(() => readValues(new Reader(good, 0, at))).toThrow(Malformed);
    for (const byte of [0, 11, 12, 16, 22, 25, 255]) bad.push(good.with(at, byte));
  }
  for (const bytes of bad) {
    try {
      readValues(new Reader(bytes));
    } catch (error) {
      expect(error).toBeInstanceOf(Malformed);
    }
  }
});
