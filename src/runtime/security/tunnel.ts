import { Kind, VERSION } from "../link/datagram.js";
import type { Address } from "../link/socket.js";
import type { Ciphers } from "./noise.js";
import { ReplayWindow } from "./replay-window.js";
import { TAG_BYTES } from "./sizes.js";

const ID_AT = 2;
const COUNTER_AT = 8;
const HEADER_BYTES = 14;
export const OVERHEAD = HEADER_BYTES + TAG_BYTES;

function writeU48(bytes: Uint8Array, at: number, n: number): void {
  for (let i = at; i < at + 6; i++, n = Math.floor(n / 256)) bytes[i] = n;
}

function readU48(bytes: Uint8Array, at: number): number {
  let n = 0;
  for (let i = at + 5; i >= at; i--) n = n * 256 + (bytes[i] ?? 0);
  return n;
}

/** The tunnel that a sealed datagram claims to be for. */
export function tunnelIdOf(datagram: Uint8Array): number {
  return readU48(datagram, ID_AT);
}

/** Who is at the other end of a tunnel. */
export interface Far {
  readonly peer: string;
  readonly id: number;
  /** Where our half of the handshake went, so the handshake's success proves it. */
  readonly address: Address;
}

/** The keys that one handshake gave. Its counters are its own, so a link can outlive it. */
export class Tunnel {
  /** When it last carried a datagram, either way. */
  usedAt: number;
  private counter = 0;
  private readonly seen = new ReplayWindow();

  constructor(
    readonly id: number,
    readonly far: Far,
    private readonly ciphers: Ciphers,
    readonly since: number,
  ) {
    this.usedAt = since;
  }

  /** Writes the datagram at the start of `target`, and returns that part. */
  seal(plain: Uint8Array, target: Uint8Array): Uint8Array {
    const counter = this.counter++;
    target[0] = VERSION;
    target[1] = Kind.sealed;
    writeU48(target, ID_AT, this.far.id);
    writeU48(target, COUNTER_AT, counter);
    this.ciphers.sending.seal(counter, plain, target, HEADER_BYTES);
    return target.subarray(0, plain.length + OVERHEAD);
  }

  /** Nothing, unless the datagram is authentic and has not come before. */
  open(datagram: Uint8Array): Uint8Array | undefined {
    const counter = readU48(datagram, COUNTER_AT);
    if (this.seen.has(counter)) return undefined;
    const plain = this.ciphers.receiving.open(counter, datagram, HEADER_BYTES);
    if (plain) this.seen.add(counter);
    return plain;
  }

  /** Does ahead what it can for the next datagram each way. */
  prepare(): void {
    this.ciphers.receiving.prepare(this.seen.next);
    this.ciphers.sending.prepare(this.counter);
  }

  erase(): void {
    this.ciphers.sending.erase();
    this.ciphers.receiving.erase();
  }
}
