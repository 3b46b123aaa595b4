import { MAX_DATAGRAM } from "./datagram.js";

const INITIAL_WINDOW = 10 * MAX_DATAGRAM;
const MIN_WINDOW = 2 * MAX_DATAGRAM;
/** A connection controls congestion itself. This bounds what waits in its buffers, where nothing can overtake. */
const FIXED_WINDOW = 2 ** 18;

/** NewReno, as in RFC 9002, section 7. Packet numbers stand in for the times of sending, which can tie. */
export class Congestion {
  /** Bytes sent, and neither acknowledged nor found lost. */
  inFlight = 0;
  window = INITIAL_WINDOW;
  private threshold = Infinity;
  /** Packets below this number left before the window last shrank, and say nothing about the present one. */
  private recovery = 0;

  get open(): boolean {
    return this.inFlight + MAX_DATAGRAM <= this.window;
  }

  /** The pacing rate, in bytes a millisecond. It is ahead of the window, so that the window can be used and grow. */
  rate(roundTrip: number): number {
    return ((this.window < this.threshold ? 2 : 1.25) * this.window) / Math.max(roundTrip, 0.001);
  }

  /** No packet changes the window any more. */
  fix(): void {
    this.window = FIXED_WINDOW;
    this.recovery = Infinity;
  }

  /** `used` is what was in flight when the acknowledgement came: a window that is not used proves nothing. */
  acknowledged(bytes: number, packet: number, used: number): void {
    if (packet < this.recovery || 2 * used < this.window - MAX_DATAGRAM) return;
    this.window += this.window < this.threshold ? bytes : (MAX_DATAGRAM * bytes) / this.window;
  }

  lost(packet: number, nextPacket: number): void {
    if (packet < this.recovery) return;
    this.recovery = nextPacket;
    this.window = this.threshold = Math.max(this.window / 2, MIN_WINDOW);
  }

  /** What was learnt of one path says nothing of the next. */
  reset(nextPacket: number): void {
    this.window = INITIAL_WINDOW;
    this.threshold = Infinity;
    this.recovery = nextPacket;
  }

  /** Persistent congestion: nothing got through for several timeouts, so start slowly again. */
  collapse(nextPacket: number): void {
    if (this.recovery === Infinity) return;
    this.recovery = nextPacket;
    this.window = MIN_WINDOW;
  }
}
