import type { Granularity } from "./granularity.js";

/** No timer is trusted to be finer than this. */
const GRANULARITY = 1;
/**
 * The margin of a probe timeout on a path that is losing nothing. A timer due before the kernel's next tick has the
 * hardware reprogrammed at every wait, which on a virtual machine costs half a loopback round trip.
 */
const CALM_GRANULARITY = 10;
const CALM_SAMPLES = 64;
const MAX_ACK_DELAY = 25;
const FIRST_TIMEOUT = 100;

/** The round-trip estimate of RFC 9002, section 5, and the delays that follow from it. */
export class RoundTrip {
  /** On a connection, a late answer is no sign of loss, and the timers may be those of a tab in the background. */
  reliable = false;
  measured = false;
  latest = 0;
  smoothed = 0;
  /** By our own clock alone. No delay that the peer reports takes a sample below it. */
  private least = Infinity;
  private variation = 0;
  /** Until there is a sample: how long the handshake took, repeats included. */
  private guess = 0;
  private sinceTimeout = 0;

  /** `cap` is where the back-off stops, unless the path is slower than that. */
  constructor(
    private readonly cap: number,
    private readonly granularity: Granularity,
  ) {}

  /** The round trip is at most `elapsed`. */
  suppose(elapsed: number): void {
    this.guess = Math.min(elapsed, 2 * this.cap);
    this.least = Math.min(this.least, elapsed);
  }

  reset(): void {
    this.guess = this.expected;
    this.measured = false;
    this.least = Infinity;
  }

  timedOut(): void {
    this.sinceTimeout = 0;
  }

  /** `held` is how long the peer says that it kept the acknowledgement back. Says whether the sample counts. */
  sample(elapsed: number, held: number): boolean {
    // An acknowledgement that waited for a ride says more about the drift between two clocks than about the path.
    if (held > 2 * MAX_ACK_DELAY) return false;
    this.least = Math.min(this.least, elapsed);
    const adjusted = Math.max(0, this.least, elapsed - held);
    // One datagram that turns up seconds late must not leave the link too few probes to survive on.
    const latest = (this.latest = Math.min(adjusted, Math.max(this.cap, 4 * this.expected)));
    this.sinceTimeout++;
    if (this.measured) {
      this.variation += (Math.abs(this.smoothed - latest) - this.variation) / 4;
      this.smoothed += (latest - this.smoothed) / 8;
    } else {
      this.measured = true;
      this.smoothed = latest;
      this.variation = latest / 2;
    }
    return true;
  }

  get ackDelay(): number {
    return Math.min(Math.max(this.smoothed / 4, GRANULARITY), MAX_ACK_DELAY);
  }

  /** How long this end may keep an acknowledgement back: not at all if its timer would be later than the peer waits. */
  get ownAckDelay(): number {
    return this.reliable ? 0 : Math.max(0, this.ackDelay - this.granularity.timers);
  }

  /** How long a packet may lag behind a later one before it counts as lost. */
  get lossDelay(): number {
    if (this.reliable) return 0;
    return Math.max(1.125 * Math.max(this.smoothed, this.latest), GRANULARITY) + this.granularity.readings;
  }

  /** The wait after `timeouts` timeouts in a row. */
  probeTimeout(timeouts: number): number {
    const { smoothed, ackDelay } = this;
    const margin = Math.max(4 * this.variation, this.sinceTimeout < CALM_SAMPLES ? GRANULARITY : CALM_GRANULARITY);
    const longest = Math.max(this.cap, 1.25 * this.expected + GRANULARITY + ackDelay);
    if (this.reliable) return longest;
    const base = this.measured
      ? smoothed + margin + ackDelay + this.granularity.readings
      : Math.max(FIRST_TIMEOUT, 1.25 * this.guess + MAX_ACK_DELAY);
    return Math.min(timeouts === 0 ? base : base * 2 ** timeouts, longest);
  }

  private get expected(): number {
    return this.measured ? this.smoothed : this.guess;
  }
}
