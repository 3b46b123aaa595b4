// The tests of keys again, on the primitives that pages, Bun and Deno have in place of Node's.
import { describe, expect, it, vi } from "vitest";
import { Malformed } from "../../../src/runtime/bytes.js";
import { Encryptor } from "../../../src/runtime/security/cipher.js";
import { Encryptor as NobleEncryptor } from "../../../src/runtime/security/cipher.browser.js";
import { publicBytes } from "../../../src/runtime/security/keys.js";
import * as primitives from "../../../src/runtime/security/primitives.js";

vi.mock("../../../src/runtime/security/cipher.js", () => import("../../../src/runtime/security/cipher.browser.js"));
vi.mock(
  "../../../src/runtime/security/primitives.js",
  () => import("../../../src/runtime/security/primitives.browser.js"),
);

const node = await vi.importActual<typeof primitives>("../../../src/runtime/security/primitives.js");

it("has replaced Node's", () => {
  expect(Encryptor).toBe(NobleEncryptor);
  expect(primitives.KeyPair).not.toBe(node.KeyPair);
});

describe.each(["vectors", "noise", "cipher", "tunnels"])("%s", async (name) => {
  await import(`./${name}.test.ts`);
});

it("agrees with Node's on a public key's highest bit, and on points of small order", () => {
  const secret = new Uint8Array(32).fill(0xfb);
  const [ours, theirs] = [new primitives.KeyPair(secret), new node.KeyPair(secret)];
  const marked = ours.publicKey.map((byte, at) => (at === 31 ? byte | 0x80 : byte));
  expect([...ours.agree(marked)]).toEqual([...theirs.agree(marked)]);
  for (const first of [0, 1])
    for (const pair of [ours, theirs])
      expect(() => pair.agree(Uint8Array.of(first, ...new Uint8Array(31)))).toThrow(Malformed);
});

it("reads the text of a key as Node does, and does not throw on other text", () => {
  const bytes = new Uint8Array(32).fill(0xfb);
  const text = node.toBase64(bytes);
  expect(text).toMatch(/-.*_|_.*-/);
  expect(publicBytes(`psc1-public-${text}`)).toEqual(bytes);
  for (const bad of ["", "é", text.slice(2), `${text}=`, `${text.slice(0, -1)}B`])
    expect(publicBytes(`psc1-public-${bad}`)).toBeUndefined();
});
