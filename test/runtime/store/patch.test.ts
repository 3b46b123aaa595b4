import { randomBytes } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Malformed } from "../../../src/runtime/bytes.js";
import { seeded } from "../../../src/runtime/random.js";
import { applyPatch, makePatch } from "../../../src/runtime/store/patch.js";

function patchSize(before: Uint8Array, after: Uint8Array): number {
  const patch = makePatch(before, after);
  expect(Buffer.compare(applyPatch(before, patch), after)).toBe(0);
  return patch.length;
}

test("a patch gives the later bytes", () => {
  const pieces = fc.array(fc.uint8Array({ max: 3, maxLength: 80, size: "max" }), { minLength: 6, maxLength: 6 });
  const order = fc.array(fc.nat(5));
  const property = fc.property(pieces, order, order, (all, a, b) => {
    patchSize(Buffer.concat(a.map((index) => all[index]!)), Buffer.concat(b.map((index) => all[index]!)));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test.each([40, 150, 600])("among like records of %i bytes, a patch is about the size of the edits", (size) => {
  const random = seeded(size);
  const record = (id: number, mark = 0) => Buffer.from(`member${id}:${mark}`.padEnd(size, "\0\0\0\x01\x03"));
  const records = Array.from({ length: 200_000 / size }, (_, id) => record(id));
  for (let round = 0; round < 50; round++) {
    const edited = [...records];
    const somewhere = () => Math.floor(random() * edited.length);
    edited.splice(somewhere(), 1 + Math.floor(random() * 100));
    edited.splice(somewhere(), 0, record(1e6));
    for (const at of [somewhere(), somewhere(), somewhere()]) edited[at] = record(at, 1);
    expect(patchSize(Buffer.concat(records), Buffer.concat(edited))).toBeLessThan(size + 200);
  }
});

test("wholly different inputs cost little more than the later one", () => {
  expect(patchSize(randomBytes(3e6), randomBytes(3e6))).toBeLessThan(3e6 + 20);
});

test("a patch that is cut short, or is for a record of another length, is refused", () => {
  const before = Uint8Array.from({ length: 200 }, (_, index) => index);
  const patch = makePatch(before, before.with(100, 0));
  for (let end = 0; end < patch.length; end++) expect(() => applyPatch(before, patch.slice(0, end))).toThrow(Malformed);
  expect(() => applyPatch(before.slice(1), patch)).toThrow(Malformed);
  expect(() => applyPatch(before, patch.with(-2, 100))).toThrow(Malformed);
});
