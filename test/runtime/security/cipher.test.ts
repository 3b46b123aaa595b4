import { expect, it } from "vitest";
import { Decryptor, Encryptor } from "../../../src/runtime/security/cipher.js";
import { TAG_BYTES } from "../../../src/runtime/security/sizes.js";

const key = () => new Uint8Array(32).fill(7);
const plain = Uint8Array.of(1, 2, 3);

function sealed(counter: number, encryptor = new Encryptor(key())): Uint8Array {
  const target = new Uint8Array(plain.length + TAG_BYTES);
  encryptor.seal(counter, plain, target, 0);
  return target;
}

it("preparing changes nothing that is sealed or opened, whichever counter comes", () => {
  const [encryptor, decryptor] = [new Encryptor(key()), new Decryptor(key())];
  for (const [prepared, counter] of [
    [0, 0],
    [1, 2],
    [1, 1],
    [3, 4],
    [5, 5],
  ]) {
    encryptor.prepare(prepared);
    decryptor.prepare(prepared);
    expect(sealed(counter, encryptor)).toEqual(sealed(counter));
    expect(decryptor.open(counter, sealed(counter), 0)).toEqual(plain);
  }
});

it("a damaged datagram does not spoil the prepared counter for the true one", () => {
  const decryptor = new Decryptor(key());
  decryptor.prepare(1);
  expect([decryptor.open(1, sealed(2), 0), decryptor.open(1, sealed(1), 0)]).toEqual([undefined, plain]);
});

it("erasing overwrites a key, which then seals and opens nothing, even if prepared", () => {
  const material = [key(), key()];
  const [encryptor, decryptor] = [new Encryptor(material[0]), new Decryptor(material[1])];
  for (const cipher of [encryptor, decryptor]) {
    cipher.prepare(0);
    cipher.erase();
  }
  expect(material).toEqual([new Uint8Array(32), new Uint8Array(32)]);
  expect(() => sealed(0, encryptor)).toThrow();
  expect(() => decryptor.open(0, sealed(0), 0)).toThrow();
});
