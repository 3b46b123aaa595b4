import type { Writer } from "../bytes.js";
import { Congestion } from "./congestion.js";
import { WINDOW } from "./datagram.js";
import { Packer } from "./packer.js";
import type { Path } from "./paths.js";
import type { Acknowledgement } from "./receiver.js";
import { RoundTrip } from "./round-trip.js";
import type { Wire } from "./wire.js";

/** A slice of the stream. It keeps its number and bounds when it is repeated; the packet that carries it does not. */
export interface Segment {
  readonly number: number;
  readonly start: number;
  readonly end: number;
  /** When it first left, and where the outbox ended then. No package that begins there or later has a part in it. */
  readonly firstAt: number;
  readonly boundary: number;
  state: "waiting" | "flying" | "acknowledged";
  /** Of its latest transmission. */
  packet: number;
  sentAt: number;
  transmissions: number;
}

/** What a segment counts for in the congestion window: itself and a usual header (RFC 9002, appendix A.1.1). */
export function sizeOf({ start, end }: Segment): number {
  return end - start + 32;
}

const PACKET_THRESHOLD = 3;
/** Congestion is persistent once all was lost for this many probe timeouts. */
const PERSISTENT_TIMEOUTS = 3;
/** The most bytes that are put in a fixed order ahead of their turn, however wide the congestion window. */
const MAX_AHEAD = 2 ** 16;
/** The back-off stops where this many probe timeouts still fit into the silence. */
const TRIES = 30;

/** The sending half of a link: what to send next, and what has been lost (RFC 9002, section 6). */
export class Sender {
  readonly roundTrip: RoundTrip;
  readonly packer = new Packer();
  readonly congestion = new Congestion();
  /** Probe timeouts since anything was last acknowledged. */
  timeouts = 0;
  /** When a segment that lags behind an acknowledged packet will count as lost. */
  lossAt = Infinity;
  /** When the oldest outstanding byte last changed. */
  progressAt = 0;
  repeats = 0;
  /** No new segment leaves until the peer has been heard from, since it may have been replaced. */
  checking = false;
  /** When the newest packet left that the peer has acknowledged. It was alive after that. */
  provenAt = -Infinity;
  /** That of the last partner. */
  path: Path | undefined = undefined;

  private readonly wire: Wire;
  private readonly peer: string;
  /** From the oldest that is not acknowledged. */
  private readonly segments: Segment[] = [];
  private nextSegment = 0;
  private waiting = 0;
  /** That of the last segment to be released. */
  private boundary = 0;
  /** The last segment, as long as it has asked for no acknowledgement. */
  private quiet: Segment | undefined;
  private nextPacket = 1;
  private largestAcknowledged = 0;
  /** When the latest packets left, by their number modulo `WINDOW`. */
  private readonly departures: number[] = [0];
  private elicitedAt = 0;
  /** When the handshake began, while it lasts. */
  private greetedAt: number | undefined = undefined;
  /** Since when an answer has been due, and none has come. */
  private unansweredAt = 0;

  constructor(wire: Wire, peer: string, silence: number) {
    this.peer = peer;
    this.wire = wire;
    this.roundTrip = new RoundTrip(silence / TRIES, wire.granularity);
  }

  get backlog(): number {
    const { packer, quiet } = this;
    return packer.size - (quiet ? quiet.end - quiet.start : 0);
  }

  /** Whether an answer from the peer is due. */
  get expecting(): boolean {
    return this.greetedAt !== undefined || this.checking || this.segments.length > (this.quiet ? 1 : 0);
  }

  /** The size of the segment that all others wait for. */
  get oldestBytes(): number {
    const [oldest] = this.segments;
    return oldest ? oldest.end - oldest.start : 0;
  }

  get probeAt(): number {
    if (this.lossAt < Infinity) return Infinity;
    return this.elicitedAt + this.roundTrip.probeTimeout(this.timeouts);
  }

  /** Whether `next` has a segment. */
  get ready(): boolean {
    return (
      (this.waiting > 0 || (this.packer.uncut > 0 && !this.checking && this.segments.length < WINDOW)) &&
      this.congestion.open
    );
  }

  /** Whether there is enough to fill a segment. */
  get full(): boolean {
    return this.packer.uncut >= (this.path?.segmentSize ?? Infinity);
  }

  queue(content: Writer, quiet: boolean, lane: number): void {
    this.packer.add(content, quiet, lane, Math.min(2 * this.congestion.window, MAX_AHEAD));
  }

  /** The segment to send now, which the caller must pass to `depart`. */
  next(now: number): Segment | undefined {
    if (!this.ready || !this.path) return undefined;
    if (this.waiting > 0) return this.segments.find((segment) => segment.state === "waiting");
    const { packer } = this;
    const start = packer.cut;
    const end = packer.take(this.path.segmentSize);
    this.waiting++;
    const number = this.nextSegment++;
    const boundary = packer.outbox.end;
    return { number, start, end, firstAt: now, boundary, state: "waiting", packet: 0, sentAt: 0, transmissions: 0 };
  }

  /**
   * Records a packet, and says whether it asks for an acknowledgement.
   * `covered` means that the peer will repeat itself unless this very packet arrives.
   */
  depart(segment: Segment | undefined, covered: boolean, now: number): boolean {
    const packet = this.numberPacket(now);
    // This packet may stop the repeats that the quiet segment relied on.
    const promotes = this.quiet !== undefined;
    if (!segment && !promotes) return this.checking;
    this.expect(now);
    this.quiet = undefined;
    if (segment) {
      if (segment.state === "waiting") {
        this.waiting--;
        this.congestion.inFlight += sizeOf(segment);
      }
      segment.state = "flying";
      segment.packet = packet;
      segment.sentAt = now;
      if (segment.transmissions++ > 0) this.repeated(segment);
      else {
        this.segments.push(segment);
        if (covered && !promotes && segment.start >= this.packer.loudEnd && this.packer.uncut === 0) {
          this.quiet = segment;
          return false;
        }
      }
    }
    this.elicitedAt = now;
    return true;
  }

  /** Records a packet that neither carries nor acknowledges a segment. */
  numberPacket(now: number): number {
    this.departures[this.nextPacket % WINDOW] = now;
    return this.nextPacket++;
  }

  /** The number of the packet that departed last. */
  get packet(): number {
    return this.nextPacket - 1;
  }

  write(segment: Segment, datagram: Writer): void {
    datagram.uint(segment.number);
    this.packer.outbox.copyTo(datagram, segment.start, segment.end);
  }

  /** Whether the peer could have sent this. */
  plausible({ largest, next, bitmap }: Acknowledgement): boolean {
    return largest < this.nextPacket && next <= this.nextSegment && bitmap.length <= WINDOW / 8;
  }

  acknowledge({ largest, held, next, bitmap }: Acknowledgement, now: number): void {
    const { segments, congestion } = this;
    // The packets between two acknowledged ones, if they prove lost, are what can show persistent congestion.
    let gap = 0;
    if (largest > this.largestAcknowledged) {
      if (this.nextPacket - largest < WINDOW) {
        if (largest - this.largestAcknowledged > 2 && this.roundTrip.measured)
          gap = (this.departures[(largest - 1) % WINDOW] ?? 0) - this.unansweredAt;
        this.provenAt = this.departures[largest % WINDOW] ?? now;
        this.sample(now - this.provenAt, held);
      }
      this.largestAcknowledged = largest;
      this.unansweredAt = now;
    }
    const used = congestion.inFlight;
    for (let oldest; (oldest = segments[0]) && oldest.number < next;) {
      segments.shift();
      this.arrived(oldest, used);
      this.packer.release(oldest.end);
      this.boundary = oldest.boundary;
      this.progressAt = now;
    }
    const offset = next + 1 - (this.nextSegment - segments.length);
    // The oldest is never taken from a bitmap, so that there is always a segment to probe with.
    for (let bit = Math.max(0, 1 - offset); bit < bitmap.length * 8; bit++) {
      const segment = segments[offset + bit];
      if (segment && (bitmap[bit >> 3] ?? 0) & (1 << (bit & 7))) this.arrived(segment, used);
    }
    if (this.detectLoss(now) && gap > 0 && gap > PERSISTENT_TIMEOUTS * this.roundTrip.probeTimeout(0))
      congestion.collapse(this.nextPacket);
  }

  /** Says whether it has found any. */
  detectLoss(now: number): boolean {
    const { waiting } = this;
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
    return this.waiting > waiting;
  }

  /** The peer has repeated itself, so a quiet answer that it has not acknowledged was probably lost. */
  repeatQuiet(): void {
    if (this.quiet) this.recall(this.quiet);
  }

  /**
   * Counts a probe timeout, and gives the two segments to probe with, whatever the congestion window.
   * On a connection they are most likely still on their way, so there are none: the answer to an empty packet will tell.
   */
  timeOut(now: number): Segment[] {
    this.timeouts++;
    this.roundTrip.timedOut();
    this.wire.counters.timeouts++;
    this.elicitedAt = now;
    const [oldest] = this.segments;
    if (!oldest || this.greetedAt !== undefined || this.path?.reliable) return [];
    return [oldest, this.segments.find((other) => other !== oldest && other.state !== "acknowledged") ?? oldest];
  }

  /** A hello has left. It is timed as a segment is. Whatever was sent before it went to no link. */
  greet(now: number): void {
    this.expect(now);
    for (const segment of this.segments) this.recall(segment);
    this.checking = false;
    this.greetedAt = now;
    this.timeouts = 0;
    this.elicitedAt = now;
  }

  /**
   * The link has a partner. `welcomedAt` is when we first answered its hello, if its own opening has bound the link.
   * Only a welcome to a hello that was sent once measures a round trip.
   */
  greeted(path: Path, welcomedAt: number | undefined, now: number): void {
    this.path = path;
    this.roundTrip.reliable = path.reliable;
    if (path.reliable) this.congestion.fix();
    const since = welcomedAt ?? this.greetedAt ?? now;
    this.roundTrip.suppose(now - since);
    if (welcomedAt === undefined && this.greetedAt !== undefined && this.timeouts === 0) this.sample(now - since, 0);
    this.greetedAt = undefined;
    this.timeouts = 0;
  }

  /** Holds new segments back. Says whether a packet must now ask for an answer, as none is due yet. */
  check(now: number): boolean {
    const asks = !this.expecting;
    if (asks) this.elicitedAt = now;
    this.expect(now);
    this.checking = true;
    return asks;
  }

  checked(): void {
    this.checking = false;
    this.timeouts = 0;
  }

  /** The peer is at another address (RFC 9002, section 7), on a path of which nothing is known. */
  moved(): void {
    this.congestion.reset(this.nextPacket);
    this.roundTrip.reset();
  }

  /** The packages that begin after the last segment that the peer `mayHave`. */
  undelivered(mayHave: (segment: Segment) => boolean): Uint8Array[] {
    return this.packer.packagesFrom(this.segments.findLast(mayHave)?.boundary ?? this.boundary);
  }

  /** Lets go of all data, for a link that has ended. */
  clear(): void {
    this.quiet = undefined;
    this.segments.length = this.waiting = 0;
    this.packer.clear();
  }

  private expect(now: number): void {
    if (!this.expecting) this.progressAt = this.unansweredAt = now;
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
    this.congestion.inFlight -= sizeOf(segment);
  }

  private arrived(segment: Segment, used: number): void {
    if (segment.state === "acknowledged") return;
    this.timeouts = 0;
    if (segment === this.quiet) this.quiet = undefined;
    if (segment.state === "waiting") this.waiting--;
    else {
      this.congestion.inFlight -= sizeOf(segment);
      this.congestion.acknowledged(sizeOf(segment), segment.packet, used);
    }
    segment.state = "acknowledged";
  }
}
