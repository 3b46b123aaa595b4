import type { Socket } from "../link/socket.js";
import type { Random } from "../random.js";

const ID_BYTES = 16;
const DIGITS = "0123456789abcdef";
const codes = Array.from({ length: 2 * ID_BYTES }, () => 0);

/** Conversations' ids. Drawing random bytes has a cost per call, so they are drawn for many at once. */
export class Ids {
  private bytes = new Uint8Array(0);
  private used = 0;

  /** A simulated network draws the same bytes in every run, and a store outlives the run. So it adds its `salt`. */
  constructor(
    private readonly socket: Pick<Socket, "random">,
    private readonly salt?: Random,
  ) {}

  next(): string {
    if (this.used === this.bytes.length) this.draw();
    const { bytes, used } = this;
    this.used += ID_BYTES;
    for (let at = 0; at < ID_BYTES; at++) {
      const byte = bytes[used + at] ?? 0;
      codes[2 * at] = DIGITS.charCodeAt(byte >> 4);
      codes[2 * at + 1] = DIGITS.charCodeAt(byte & 15);
    }
    return String.fromCharCode.apply(null, codes);
  }

  private draw(): void {
    const { salt } = this;
    const bytes = new Uint8Array(Math.min(2 * this.used + ID_BYTES, 256 * ID_BYTES));
    this.socket.random(bytes);
    this.bytes = salt ? bytes.map((byte) => byte ^ (salt() * 256)) : bytes;
    this.used = 0;
  }
}
