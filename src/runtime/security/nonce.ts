const nonce = new Uint8Array(12);
const view = new DataView(nonce.buffer);

/** Noise's nonce for ChaCha20-Poly1305. The next call overwrites it. */
export function nonceOf(counter: number): Uint8Array {
  view.setUint32(4, counter >>> 0, true);
  view.setUint32(8, Math.floor(counter / 2 ** 32), true);
  return nonce;
}
