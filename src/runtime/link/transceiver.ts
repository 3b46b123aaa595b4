import { Malformed, type Reader, type Writer } from "../bytes.js";
import { Flag, Kind } from "./datagram.js";
import type { MemoryLimit } from "./memory-limit.js";
import { Pacer } from "./pacer.js";
import type { Path } from "./paths.js";
import { readAcknowledgement, Receiver } from "./receiver.js";
import { type Segment, Sender, sizeOf } from "./sender.js";
import type { Address } from "./socket.js";
import type { Unpacker } from "./unpacker.js";
import type { Wire } from "./wire.js";

/** The other end of a link, as the handshake found it. */
export interface Partner {
  readonly id: number;
  readonly session: number;
  /** An address that we were configured with, or that has echoed what we sent to it. */
  address: Address;
  readonly path: Path;
  /** Where its half of the handshake came from, which may be another spelling of `address`. */
  source: Address;
  /** Where it was listed at the time. */
  readonly listed: Address | undefined;
  /** From its welcome, to be echoed until data comes back. Otherwise 0. */
  token: number;
  /** Another address that it has called from, and what was sent there for it to echo. */
  move?: { readonly address: Address; readonly token: number };
}

/** What the links of one endpoint have in common. */
export interface Shared {
  readonly wire: Wire;
  readonly session: number;
  /** The flags that the handshake tells of this agent. */
  readonly traits: number;
  readonly silence: number;
  readonly memoryLimit: MemoryLimit;
}

/** Writes and reads the data packets of one link. */
export class Transceiver {
  readonly sender: Sender;
  readonly receiver: Receiver;
  readonly pacer = new Pacer();
  id = 0;
  partner: Partner | undefined;
  /** Whether data has come from the partner, which shows that it has accepted the link. */
  confirmed = false;
  closing = false;
  partnerClosing = false;
  /** Whether the packet that was read last is the newest, and says that the partner has no use for the link. */
  partnerIdle = false;
  /** The content of the new segment in the packet that was read last, and its number. */
  private content: Reader | undefined;
  private segment = 0;
  private readonly wire: Wire;
  private readonly session: number;
  private readonly traits: number;
  private readonly memoryLimit: MemoryLimit;

  constructor({ wire, session, traits, silence, memoryLimit }: Shared, peer: string, unpacker: Unpacker) {
    this.memoryLimit = memoryLimit;
    this.wire = wire;
    this.session = session;
    this.traits = traits;
    this.sender = new Sender(wire, peer, silence);
    this.receiver = new Receiver(unpacker);
  }

  /** Sends what the congestion window and the pacer allow, and an acknowledgement if one is due and found no ride. */
  transmit(now: number, fullOnly = false): void {
    const { sender, pacer } = this;
    pacer.resumeAt = Infinity;
    if (!this.partner) return;
    const { reliable } = this.partner.path;
    const late = this.wire.granularity.timers;
    while (
      sender.ready &&
      (!fullOnly || sender.full) &&
      (reliable || pacer.allows(sender.congestion.rate(sender.roundTrip.smoothed), late, now))
    ) {
      const segment = sender.next(now);
      if (!segment) break;
      if (!reliable) pacer.spend(sizeOf(segment));
      this.send(segment, now);
    }
    if (!fullOnly && this.receiver.ackAt <= now) this.send(undefined, now);
  }

  /** With `probes`, it asks for an acknowledgement even if it has no segment. */
  send(segment: Segment | undefined, now: number, probes = false): void {
    const { wire, sender, receiver, partner } = this;
    if (!partner) return;
    const acknowledges = !segment || segment.end - segment.start + receiver.gapBytes <= partner.path.segmentSize;
    const eliciting = sender.depart(segment, acknowledges && receiver.covered, now) || probes;
    const flags =
      (acknowledges ? Flag.acknowledgement : 0) | (segment ? Flag.segment : 0) | (eliciting ? Flag.eliciting : 0);
    const datagram = this.begin(partner, flags);
    if (acknowledges) receiver.writeAcknowledgement(datagram, now);
    if (segment) sender.write(segment, datagram);
    wire.send(partner.address);
  }

  /** Says that this end has no use for the link. It is answered, but never repeated or timed. */
  sendIdle(now: number): void {
    const { wire, sender, receiver, partner } = this;
    if (!partner) return;
    // A quiet segment relies on the peer's repeats, which an acknowledgement would stop.
    const acknowledges = sender.packer.size === 0;
    sender.numberPacket(now);
    const datagram = this.begin(partner, Flag.idle | Flag.eliciting | (acknowledges ? Flag.acknowledgement : 0));
    if (acknowledges) receiver.writeAcknowledgement(datagram, now);
    wire.send(partner.address);
  }

  private begin(partner: Partner, flags: number): Writer {
    const opening = !this.confirmed || partner.token !== 0;
    const datagram = this.wire.begin(opening ? Kind.opening : Kind.data, partner.id, this.id);
    if (opening) {
      datagram.u48(this.session);
      datagram.u48(partner.token);
      flags |= this.traits;
    }
    if (this.memoryLimit.short && this.sender.packer.fragments) flags |= Flag.short;
    datagram.byte(this.closing ? flags | Flag.closing : flags);
    datagram.uint(this.sender.packet);
    return datagram;
  }

  /** Takes a packet from its flags on. It changes nothing if it throws `Malformed`, or says that there is no room. */
  read(packet: Reader, now: number, room: { admits(inOrder: boolean, now: number): boolean }): boolean {
    const { sender, receiver } = this;
    const flags = packet.byte();
    const number = packet.uint();
    const acknowledgement = flags & Flag.acknowledgement ? readAcknowledgement(packet) : undefined;
    const segment = flags & Flag.segment ? packet.uint() : undefined;
    if (acknowledgement && !sender.plausible(acknowledgement)) throw new Malformed("acknowledges what was never sent");
    if (segment !== undefined && !receiver.fits(segment)) throw new Malformed("a segment is beyond the window");
    // Its acknowledgement goes too: a quiet segment relies on the two being lost together.
    if (segment !== undefined && !receiver.has(segment) && !room.admits(receiver.isNext(segment), now)) return false;

    this.confirmed = true;
    if (this.partner) this.partner.token = 0;
    if (flags & Flag.closing) this.partnerClosing = true;
    const newest = receiver.notePacket(number, now);
    this.partnerIdle = newest && (flags & Flag.idle) !== 0;
    if (newest) sender.packer.lanes?.heed((flags & Flag.short) !== 0);
    if (sender.checking) sender.checked();
    if (acknowledgement) sender.acknowledge(acknowledgement, now);
    if (flags & Flag.eliciting) receiver.elicit(segment, now, sender.roundTrip.ownAckDelay);
    if (segment === undefined) return true;
    if (!receiver.has(segment)) {
      this.segment = segment;
      this.content = packet;
    } else if (flags & Flag.eliciting) sender.repeatQuiet();
    return true;
  }

  /** Passes on the packages that the last packet completed. Apart from `read`, as a fault here ends the link. */
  deliver(): void {
    const { content } = this;
    this.content = undefined;
    if (content) this.receiver.accept(this.segment, content);
  }
}
