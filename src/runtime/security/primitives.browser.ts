// X25519 and BLAKE2b for pages, Bun and Deno. None of them has HKDF with BLAKE2b.
import { x25519 } from "@noble/curves/ed25519.js";
import { blake2b } from "@noble/hashes/blake2.js";
import { hkdf as derive } from "@noble/hashes/hkdf.js";
import { Malformed } from "../bytes.js";

export function randomBytes(count: number): Uint8Array {
  return crypto.getRandomValues(new Uint8Array(count));
}

export function hash(first: Uint8Array, second: Uint8Array): Uint8Array {
  return blake2b.create().update(first).update(second).digest();
}

/** Two outputs of the hash's length. Noise's HKDF is RFC 5869's with no `info`. */
export function hkdf(salt: Uint8Array, material: Uint8Array): [Uint8Array, Uint8Array] {
  const output = derive(blake2b, material, salt, undefined, 128);
  return [output.subarray(0, 64), output.subarray(64)];
}

export function toBase64(bytes: Uint8Array): string {
  return btoa(String.fromCharCode(...bytes))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");
}

/** The text must be base64url. */
export function fromBase64(text: string): Uint8Array {
  return Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (character) => character.charCodeAt(0));
}

export class KeyPair {
  readonly publicKey: Uint8Array;
  /** It encloses the secret, so that printing an agent does not show that. */
  readonly agree: (other: Uint8Array) => Uint8Array;

  constructor(given: Uint8Array) {
    const secret = Uint8Array.from(given);
    this.publicKey = x25519.getPublicKey(secret);
    this.agree = (other) => agree(secret, other);
  }
}

/** Throws `Malformed` for a point of small order, which would make the secret known to all. */
function agree(secret: Uint8Array, other: Uint8Array): Uint8Array {
  try {
    return x25519.getSharedSecret(secret, other);
  } catch {
    throw new Malformed("not a usable public key");
  }
}
