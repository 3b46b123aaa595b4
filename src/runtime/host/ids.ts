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
    if (this.used === this.bytes.length) {
      this.bytes = new Uint8Array(Math.min(2 * this.used + ID_BYTES, 256 * ID_BYTES));
      this.socket.random(this.bytes);
      const { salt } = this;
      if (salt) this.bytes = this.bytes.map((byte) => byte ^ (salt() * 256));
      this.used = 0;
    }
    for (let at = 0; at < codes.length;) {
      const byte = this.bytes[this.used++] ?? 0;
      codes[at++] = DIGITS.charCodeAt(byte >> 4);
      codes[at++] = DIGITS.charCodeAt(byte & 15);
    }
    return String.fromCharCode.apply(null, codes);
  }
}
