// X25519 and BLAKE2b, from Node.
import type { KeyObject } from "node:crypto";
import { Malformed } from "../bytes.js";
import { crypto } from "./node-crypto.js";
import { KEY_BYTES } from "./sizes.js";

export function randomBytes(count: number): Uint8Array {
  return crypto().randomBytes(count);
}

export function hash(first: Uint8Array, second: Uint8Array): Uint8Array {
  return crypto().createHash("blake2b512").update(first).update(second).digest();
}

/** Two outputs of the hash's length. Noise's HKDF is RFC 5869's with no `info`. */
export function hkdf(salt: Uint8Array, material: Uint8Array): [Uint8Array, Uint8Array] {
  const output = new Uint8Array(crypto().hkdfSync("blake2b512", material, salt, "", 128));
  return [output.subarray(0, 64), output.subarray(64)];
}

export const toBase64 = (bytes: Uint8Array): string => Buffer.from(bytes).toString("base64url");
export const fromBase64 = (text: string): Uint8Array => Buffer.from(text, "base64url");

/** What comes before an X25519 secret in PKCS #8. */
const PKCS8_HEAD = "302e020100300506032b656e04220420";
let takesBareJwk = true;

/** Node 20 reads PKCS #8 nine times slower than a JWK, and Node 26 refuses a JWK that lacks its public key. */
function importSecret(secret: Uint8Array): KeyObject {
  const { createPrivateKey } = crypto();
  if (takesBareJwk)
    try {
      return createPrivateKey({ key: { kty: "OKP", crv: "X25519", d: toBase64(secret), x: "" }, format: "jwk" });
    } catch {
      takesBareJwk = false;
    }
  const key = Buffer.alloc(PKCS8_HEAD.length / 2 + KEY_BYTES);
  key.set(secret, key.write(PKCS8_HEAD, "hex"));
  try {
    return createPrivateKey({ key, format: "der", type: "pkcs8" });
  } finally {
    key.fill(0);
  }
}

export class KeyPair {
  readonly publicKey: Uint8Array;
  private readonly privateKey: KeyObject;

  constructor(secret: Uint8Array) {
    this.privateKey = importSecret(secret);
    this.publicKey = fromBase64(this.privateKey.export({ format: "jwk" }).x ?? "");
  }

  /** Throws `Malformed` for a point of small order, which would make the secret known to all. */
  agree(other: Uint8Array): Uint8Array {
    try {
      const key = { kty: "OKP", crv: "X25519", x: toBase64(other) };
      const publicKey = crypto().createPublicKey({ key, format: "jwk" });
      return crypto().diffieHellman({ privateKey: this.privateKey, publicKey });
    } catch {
      throw new Malformed("not a usable public key");
    }
  }
}
