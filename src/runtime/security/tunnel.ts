import { Reader, type Writer } from "../bytes.js";
import { Kind, writeHeader } from "../link/datagram.js";
import type { Address } from "../link/socket.js";
import type { Ciphers } from "./noise.js";
import { TAG_BYTES } from "./primitives.js";
import { ReplayWindow } from "./replay-window.js";

const HEADER_BYTES = 14;
export const OVERHEAD = HEADER_BYTES + TAG_BYTES;
const ROOM = new Uint8Array(1200);

/** Who is at the other end of a tunnel. */
export interface Far {
  readonly peer: string;
  readonly id: number;
  /** Where our half of the handshake went, so the handshake's success proves it. */
  readonly address: Address;
}

/** The keys that one handshake gave. Its counters are its own, so a link can outlive it. */
export class Tunnel {
  private counter = 0;
  private readonly seen = new ReplayWindow();

  constructor(
    readonly id: number,
    readonly far: Far,
    private readonly ciphers: Ciphers,
    readonly since: number,
  ) {}

  seal(plain: Uint8Array, datagram: Writer): void {
    const counter = this.counter++;
    writeHeader(datagram, Kind.sealed, this.far.id, counter);
    datagram.raw(ROOM, 0, plain.length + TAG_BYTES);
    this.ciphers.sending.seal(counter, plain, datagram.storage, HEADER_BYTES);
  }

  /** Nothing, unless the datagram is authentic and has not come before. */
  open(datagram: Uint8Array): Uint8Array | undefined {
    const counter = new Reader(datagram, 8).u48();
    if (this.seen.has(counter)) return undefined;
    const plain = this.ciphers.receiving.open(counter, datagram.subarray(HEADER_BYTES));
    if (plain) this.seen.add(counter);
    return plain;
  }
}
