// ChaCha20-Poly1305 for pages, Bun and Deno. WebCrypto would make every datagram wait for a promise.
import { chacha20poly1305 } from "@noble/ciphers/chacha.js";
import { nonceOf } from "./nonce.js";
import { KEY_BYTES, TAG_BYTES } from "./sizes.js";

/** One key for one direction. */
abstract class Cipher {
  private key: Uint8Array;

  /** Keeps `material`, without a copy. */
  constructor(material: Uint8Array) {
    this.key = material.subarray(0, KEY_BYTES);
  }

  /** A context costs nothing here, so none is made ahead. */
  prepare(_counter: number): void {}

  /** Any later use throws. */
  erase(): void {
    this.key = this.key.fill(0).subarray(0, 0);
  }

  protected contextFor(counter: number, associated: Uint8Array | undefined): ReturnType<typeof chacha20poly1305> {
    if (this.key.length === 0) throw new Error("the key has been erased");
    return chacha20poly1305(this.key, nonceOf(counter), associated);
  }
}

export class Encryptor extends Cipher {
  /** Writes the ciphertext and its tag into `target` from `at`. The caller must never use a counter twice. */
  seal(counter: number, plain: Uint8Array, target: Uint8Array, at: number, associated?: Uint8Array): void {
    target.set(this.contextFor(counter, associated).encrypt(plain), at);
  }
}

export class Decryptor extends Cipher {
  /** Reads a ciphertext and its tag in `source` from `at`. Nothing, unless they are authentic. */
  open(counter: number, source: Uint8Array, at: number, associated?: Uint8Array): Uint8Array | undefined {
    if (source.length - at < TAG_BYTES) return undefined;
    const context = this.contextFor(counter, associated);
    try {
      return context.decrypt(source.subarray(at));
    } catch {
      return undefined;
    }
  }
}
