/** No timer is trusted to be finer than this. */
const GRANULARITY = 1;
const MAX_ACK_DELAY = 25;
const FIRST_TIMEOUT = 100;

/** The round-trip estimate of RFC 9002, section 5, and the delays that follow from it. */
export class RoundTrip {
  private measured = false;
  private latest = 0;
  private smoothed = 0;
  private variation = 0;

  /** `held` is how long the peer says that it kept the acknowledgement back. */
  sample(elapsed: number, held: number): void {
    // An acknowledgement that waited for a ride says more about the drift between two clocks than about the path.
    if (held > 2 * MAX_ACK_DELAY) return;
    const latest = (this.latest = Math.max(0, elapsed - held));
    if (this.measured) {
      this.variation += (Math.abs(this.smoothed - latest) - this.variation) / 4;
      this.smoothed += (latest - this.smoothed) / 8;
    } else {
      this.measured = true;
      this.smoothed = latest;
      this.variation = latest / 2;
    }
  }

  get ackDelay(): number {
    return Math.min(Math.max(this.smoothed / 4, GRANULARITY), MAX_ACK_DELAY);
  }

  /** How long a packet may lag behind a later one before it counts as lost. */
  get lossDelay(): number {
    return Math.max(1.125 * Math.max(this.smoothed, this.latest), GRANULARITY);
  }

  /** The wait after `timeouts` timeouts in a row. It backs off up to `cap`, but is never below what was measured. */
  probeTimeout(timeouts: number, cap: number): number {
    const base = this.measured
      ? this.smoothed + Math.max(4 * this.variation, GRANULARITY) + this.ackDelay
      : Math.min(FIRST_TIMEOUT, cap);
    return timeouts === 0 ? base : Math.max(base, Math.min(base * 2 ** timeouts, cap));
  }
}
