// ChaCha20-Poly1305. Node wants a new context for each datagram, and making it is about half of the work.
import type { CipherChaCha20Poly1305, DecipherChaCha20Poly1305 } from "node:crypto";
import { crypto } from "./node-crypto.js";
import { nonceOf } from "./nonce.js";
import { KEY_BYTES, TAG_BYTES } from "./sizes.js";

const OPTIONS = { authTagLength: TAG_BYTES };

/** One key for one direction. */
abstract class Cipher<Context> {
  /** Bytes can be overwritten, which a KeyObject cannot, and Node takes them as fast. */
  private key: Uint8Array;
  private prepared: Context | undefined;
  private preparedFor = 0;

  /** Keeps `material`, without a copy. */
  constructor(material: Uint8Array) {
    this.key = material.subarray(0, KEY_BYTES);
  }

  /** Makes the context for `counter` ahead of its datagram. */
  prepare(counter: number): void {
    if (this.prepared && this.preparedFor === counter) return;
    this.discard();
    this.prepared = this.create(this.key, nonceOf(counter));
    this.preparedFor = counter;
  }

  /** Any later use throws. */
  erase(): void {
    this.discard();
    this.key = this.key.fill(0).subarray(0, 0);
  }

  protected contextFor(counter: number): Context {
    const { prepared } = this;
    if (!prepared || this.preparedFor !== counter) return this.create(this.key, nonceOf(counter));
    this.prepared = undefined;
    return prepared;
  }

  protected abstract create(key: Uint8Array, iv: Uint8Array): Context;
  /** A context holds a copy of the key until it is finished. */
  protected abstract finishUnused(context: Context): void;

  private discard(): void {
    if (this.prepared) this.finishUnused(this.prepared);
    this.prepared = undefined;
  }
}

export class Encryptor extends Cipher<CipherChaCha20Poly1305> {
  /** Writes the ciphertext and its tag into `target` from `at`. The caller must never use a counter twice. */
  seal(counter: number, plain: Uint8Array, target: Uint8Array, at: number, associated?: Uint8Array): void {
    const context = this.contextFor(counter);
    if (associated) context.setAAD(associated, { plaintextLength: plain.length });
    target.set(context.update(plain), at);
    context.final();
    target.set(context.getAuthTag(), at + plain.length);
  }

  protected create(key: Uint8Array, iv: Uint8Array): CipherChaCha20Poly1305 {
    return crypto().createCipheriv("chacha20-poly1305", key, iv, OPTIONS);
  }

  protected finishUnused(context: CipherChaCha20Poly1305): void {
    context.final();
  }
}

function isAuthentic(context: DecipherChaCha20Poly1305): boolean {
  try {
    context.final();
    return true;
  } catch {
    return false;
  }
}

export class Decryptor extends Cipher<DecipherChaCha20Poly1305> {
  /** Reads a ciphertext and its tag in `source` from `at`. Nothing, unless they are authentic. */
  open(counter: number, source: Uint8Array, at: number, associated?: Uint8Array): Uint8Array | undefined {
    const length = source.length - at - TAG_BYTES;
    if (length < 0) return undefined;
    const { buffer, byteOffset } = source;
    const context = this.contextFor(counter);
    if (associated) context.setAAD(associated, { plaintextLength: length });
    // No Buffers here, whose `subarray` is slower and whose `slice` does not copy.
    context.setAuthTag(new Uint8Array(buffer, byteOffset + at + length, TAG_BYTES));
    const plain = context.update(new Uint8Array(buffer, byteOffset + at, length));
    return isAuthentic(context) ? new Uint8Array(plain.buffer, plain.byteOffset, length) : undefined;
  }

  protected create(key: Uint8Array, iv: Uint8Array): DecipherChaCha20Poly1305 {
    return crypto().createDecipheriv("chacha20-poly1305", key, iv, OPTIONS);
  }

  protected finishUnused(context: DecipherChaCha20Poly1305): void {
    isAuthentic(context.setAuthTag(new Uint8Array(TAG_BYTES)));
  }
}
