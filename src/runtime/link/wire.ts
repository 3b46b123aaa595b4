import { Reader, Writer } from "../bytes.js";
import type { Clock } from "../clock.js";
import { checksum, VERSION, writeHeader } from "./datagram.js";
import type { LinkEvent } from "./events.js";
import { Granularity } from "./granularity.js";
import { Paths } from "./paths.js";
import type { Address, Socket } from "./socket.js";

export interface LinkCounters {
  /** Datagrams. */
  sent: number;
  received: number;
  /** Datagrams received that were malformed, or meant for no link of this endpoint. */
  dropped: number;
  /** Segments sent again. */
  repeats: number;
  /** Probe timeouts. */
  timeouts: number;
}

/** A socket as the links of one endpoint share it: it frames, protects and counts their datagrams. */
export class Wire {
  readonly counters: LinkCounters = { sent: 0, received: 0, dropped: 0, repeats: 0, timeouts: 0 };
  readonly clock: Clock;
  readonly granularity = new Granularity();
  readonly onEvent: ((event: LinkEvent) => void) | undefined;
  /** Whether the socket's `send` is running. */
  sending = false;
  readonly paths: Paths;
  private readonly datagram = new Writer();

  constructor(socket: Socket, onEvent?: (event: LinkEvent) => void) {
    this.onEvent = onEvent;
    this.paths = socket instanceof Paths ? socket : new Paths([socket]);
    this.clock = socket.clock;
  }

  begin(kind: number, to: number, from: number): Writer {
    return writeHeader(this.datagram, kind, to, from);
  }

  /** Sends the datagram that was begun last. */
  send(address: Address): void {
    if (!this.paths.of(address).authenticated) checksum.seal(this.datagram);
    this.counters.sent++;
    const { sending } = this;
    this.sending = true;
    try {
      this.paths.send(this.datagram.view(), address);
    } finally {
      this.sending = sending;
    }
  }

  /** A reader that stands at the datagram's kind, unless it is damaged or of another version. */
  open({ buffer, byteOffset, length }: Uint8Array, source: Address): Reader | undefined {
    const { authenticated, maxDatagram } = this.paths.of(source);
    // Node gives a `Buffer`, whose methods are slower.
    const datagram = new Uint8Array(buffer, byteOffset, length);
    if (length > maxDatagram || datagram[0] !== VERSION) return undefined;
    if (authenticated) return new Reader(datagram, 1);
    return checksum.holds(datagram) ? new Reader(datagram, 1, datagram.length - checksum.overhead) : undefined;
  }

  /** 48 random bits, never all zero. */
  randomId(): number {
    const bytes = new Uint8Array(6);
    this.paths.random(bytes);
    return bytes.reduce((id, byte) => id * 256 + byte, 0) || 1;
  }
}
