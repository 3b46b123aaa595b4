import type { Writer } from "../bytes.js";
import { Congestion } from "./congestion.js";
import { WINDOW } from "./datagram.js";
import { Outbox } from "./outbox.js";
import type { Acknowledgement } from "./receiver.js";
import { RoundTrip } from "./round-trip.js";
import type { Wire } from "./wire.js";

/** A slice of the stream. It keeps its number and bounds when it is repeated; the packet that carries it does not. */
export interface Segment {
  readonly number: number;
  readonly start: number;
  readonly end: number;
  state: "waiting" | "flying" | "acknowledged";
  /** Of its latest transmission. */
  packet: number;
  sentAt: number;
  transmissions: number;
}

const PACKET_THRESHOLD = 3;
const PERSISTENT_TIMEOUTS = 3;
/** The back-off stops where this many probe timeouts still fit into the silence. */
const TRIES = 30;

/** The sending half of a link: what to send next, and what has been lost (RFC 9002, section 6). */
export class Sender {
  readonly roundTrip: RoundTrip;
  readonly congestion = new Congestion();
  /** Probe timeouts since anything was last acknowledged. */
  timeouts = 0;
  /** When a segment that lags behind an acknowledged packet will count as lost. */
  lossAt = Infinity;
  /** When the oldest outstanding byte last changed. */
  progressAt = 0;
  repeats = 0;

  private readonly wire: Wire;
  private readonly peer: string;
  private readonly outbox = new Outbox();
  /** From the oldest that is not acknowledged. */
  private readonly segments: Segment[] = [];
  private nextSegment = 0;
  private waiting = 0;
  /** Where in the stream the last segment ends, and where the last package that is not quiet does. */
  private cut = 0;
  private loudEnd = 0;
  /** The last segment, as long as it has asked for no acknowledgement. */
  private quiet: Segment | undefined;
  private nextPacket = 1;
  private largestAcknowledged = 0;
  /** When the latest packets left, by their number modulo `WINDOW`. */
  private readonly departures: number[] = [0];
  private elicitedAt = 0;
  private greeting = false;

  constructor(wire: Wire, peer: string, silence: number) {
    this.peer = peer;
    this.wire = wire;
    this.roundTrip = new RoundTrip(silence / TRIES);
  }

  get backlog(): number {
    const { outbox, quiet } = this;
    return outbox.end - outbox.start - (quiet ? quiet.end - quiet.start : 0);
  }

  /** Whether an answer from the peer is due. */
  get expecting(): boolean {
    return this.greeting || this.segments.length > (this.quiet ? 1 : 0);
  }

  /** The size of the segment that all others wait for. */
  get oldestBytes(): number {
    const [oldest] = this.segments;
    return oldest ? oldest.end - oldest.start : 0;
  }

  get probeAt(): number {
    return this.elicitedAt + this.roundTrip.probeTimeout(this.timeouts);
  }

  /** Whether `next` has a segment. */
  get ready(): boolean {
    return (this.waiting > 0 || (this.cut < this.outbox.end && this.segments.length < WINDOW)) && this.congestion.open;
  }

  queue(mark: number, content: Writer, quiet: boolean): void {
    this.outbox.append(mark, content.storage, content.length);
    if (!quiet) this.loudEnd = this.outbox.end;
  }

  /** The segment to send now, which the caller must pass to `depart`. */
  next(): Segment | undefined {
    if (!this.ready) return undefined;
    if (this.waiting > 0) return this.segments.find((segment) => segment.state === "waiting");
    const start = this.cut;
    const end = (this.cut = Math.min(this.outbox.end, start + this.wire.segmentSize));
    this.waiting++;
    return { number: this.nextSegment++, start, end, state: "waiting", packet: 0, sentAt: 0, transmissions: 0 };
  }

  /**
   * Records a packet, and says whether it asks for an acknowledgement.
   * `covered` means that the peer will repeat itself unless this very packet arrives.
   */
  depart(segment: Segment | undefined, covered: boolean, now: number): boolean {
    const packet = this.nextPacket++;
    this.departures[packet % WINDOW] = now;
    // This packet may stop the repeats that the quiet segment relied on.
    const promotes = this.quiet !== undefined;
    if (!segment && !promotes) return false;
    if (!this.expecting) this.progressAt = now;
    this.quiet = undefined;
    if (segment) {
      if (segment.state === "waiting") {
        this.waiting--;
        this.congestion.inFlight += segment.end - segment.start;
      }
      segment.state = "flying";
      segment.packet = packet;
      segment.sentAt = now;
      if (segment.transmissions++ > 0) this.repeated(segment);
      else {
        this.segments.push(segment);
        if (covered && !promotes && segment.start >= this.loudEnd && segment.end === this.outbox.end) {
          this.quiet = segment;
          return false;
        }
      }
    }
    this.elicitedAt = now;
    return true;
  }

  /** The number of the packet that departed last. */
  get packet(): number {
    return this.nextPacket - 1;
  }

  write(segment: Segment, datagram: Writer): void {
    datagram.uint(segment.number);
    this.outbox.copyTo(datagram, segment.start, segment.end);
  }

  /** Whether the peer could have sent this. */
  plausible({ largest, next, bitmap }: Acknowledgement): boolean {
    return largest < this.nextPacket && next <= this.nextSegment && bitmap.length <= WINDOW / 8;
  }

  acknowledge({ largest, held, next, bitmap }: Acknowledgement, now: number): void {
    const { segments, congestion } = this;
    if (largest > this.largestAcknowledged) {
      this.largestAcknowledged = largest;
      if (this.nextPacket - largest <= WINDOW) this.sample(now - (this.departures[largest % WINDOW] ?? now), held);
    }
    const used = congestion.inFlight;
    for (let oldest; (oldest = segments[0]) && oldest.number < next;) {
      segments.shift();
      this.arrived(oldest, used);
      this.outbox.release(oldest.end);
      this.progressAt = now;
    }
    const offset = next + 1 - (this.nextSegment - segments.length);
    // The oldest is never taken from a bitmap, so that there is always a segment to probe with.
    for (let bit = Math.max(0, 1 - offset); bit < bitmap.length * 8; bit++) {
      const segment = segments[offset + bit];
      if (segment && (bitmap[bit >> 3] ?? 0) & (1 << (bit & 7))) this.arrived(segment, used);
    }
    this.detectLoss(now);
  }

  detectLoss(now: number): void {
    this.lossAt = Infinity;
    for (const segment of this.segments) {
      const lag = this.largestAcknowledged - segment.packet;
      // Whatever follows a segment that was sent once has left after it.
      if (lag <= 0 && segment.transmissions === 1) break;
      if (lag <= 0 || segment.state !== "flying") continue;
      const lostAt = segment.sentAt + this.roundTrip.lossDelay;
      if (lag < PACKET_THRESHOLD && now < lostAt) this.lossAt = Math.min(this.lossAt, lostAt);
      else {
        this.recall(segment);
        this.congestion.lost(segment.packet, this.nextPacket);
      }
    }
  }

  /** The peer has repeated itself, so a quiet answer that it has not acknowledged was probably lost. */
  repeatQuiet(): void {
    if (this.quiet) this.recall(this.quiet);
  }

  /** Counts a probe timeout, and gives the two segments to probe with, whatever the congestion window. */
  timeOut(now: number): Segment[] {
    this.timeouts++;
    this.roundTrip.timedOut();
    this.wire.counters.timeouts++;
    this.elicitedAt = now;
    const [oldest] = this.segments;
    if (!oldest || this.greeting) return [];
    return [oldest, this.segments.find((other) => other !== oldest && other.state !== "acknowledged") ?? oldest];
  }

  /** A hello has left. It is timed as a segment is. Whatever was sent before it went to no link. */
  greet(now: number): void {
    if (!this.expecting) this.progressAt = now;
    for (const segment of this.segments) this.recall(segment);
    this.greeting = true;
    this.timeouts = 0;
    this.elicitedAt = now;
  }

  /** The link has a partner. `answered` tells a welcome, which measures a round trip, from the peer's own opening. */
  greeted(answered: boolean, now: number): void {
    if (answered && this.greeting && this.timeouts === 0) this.sample(now - this.elicitedAt, 0);
    this.greeting = false;
    this.timeouts = 0;
  }

  trim(): void {
    this.outbox.trim();
  }

  /** Lets go of all data, for a link that has ended. */
  clear(): void {
    this.quiet = undefined;
    this.segments.length = this.waiting = 0;
    this.outbox.release((this.cut = this.outbox.end));
    this.outbox.trim();
  }

  private repeated({ start, end }: Segment): void {
    this.repeats++;
    this.wire.counters.repeats++;
    this.wire.onEvent?.({ type: "repeat", peer: this.peer, bytes: end - start });
  }

  private sample(elapsed: number, held: number): void {
    const { roundTrip, peer } = this;
    if (roundTrip.sample(elapsed, held))
      this.wire.onEvent?.({ type: "round-trip", peer, latest: roundTrip.latest, smoothed: roundTrip.smoothed });
  }

  private recall(segment: Segment): void {
    if (segment.state !== "flying") return;
    segment.state = "waiting";
    this.waiting++;
    this.congestion.inFlight -= segment.end - segment.start;
  }

  private arrived(segment: Segment, used: number): void {
    if (segment.state === "acknowledged") return;
    if (this.timeouts >= PERSISTENT_TIMEOUTS) this.congestion.collapse(this.nextPacket);
    this.timeouts = 0;
    if (segment === this.quiet) this.quiet = undefined;
    if (segment.state === "waiting") this.waiting--;
    else {
      this.congestion.inFlight -= segment.end - segment.start;
      this.congestion.acknowledged(segment.end - segment.start, segment.packet, used);
    }
    segment.state = "acknowledged";
  }
}
