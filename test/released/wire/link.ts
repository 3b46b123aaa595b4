// The recorded agent's end of a link. It never repeats a segment, and acknowledges at once.
import { deepStrictEqual } from "node:assert";
import { join, Reader, string, u48 } from "./bytes.js";
import { Kind, readPacket, Segments, writePacket, type Datagram, type Packet } from "./datagrams.js";

export interface LinkEnd {
  readonly name: string;
  readonly peer: string;
  readonly id: number;
  readonly session: number;
}

const TOKEN = 0xb3b3b3b3b3b3;

export class Link {
  private theirId: number | undefined;
  /** The token of their welcome, until data has come back. */
  private token: number | undefined;
  private theirSession: number | undefined;
  private gone: Datagram | undefined;
  private called = false;
  private packets = 0;
  private largest = 0;
  private readonly incoming = new Segments();
  /** The packet in which each segment first went. */
  private readonly sent = new Map<number, number>();
  /** The numbers of the segments that have asked for an acknowledgement and await it. */
  readonly outstanding = new Set<number>();

  constructor(
    private readonly end: LinkEnd,
    private readonly transmit: (datagram: Datagram) => void,
  ) {}

  /** Says whether the link is open, and calls the peer if it is not. */
  open() {
    const { name, peer, id, session } = this.end;
    if (this.theirId !== undefined) return true;
    const body = join(u48(session), string(peer), string(name));
    if (!this.called) this.transmit({ kind: Kind.hello, to: 0, from: id, body });
    this.called = true;
    return false;
  }

  /** Sends a recorded packet, with this run's packet number and acknowledgement. */
  send({ asks, closing, segment }: Omit<Packet, "number">) {
    if (segment && !this.sent.has(segment.number)) {
      this.sent.set(segment.number, this.packets + 1);
      if (asks) this.outstanding.add(segment.number);
    }
    const { next, bitmap } = this.incoming;
    const acknowledgement = { largest: this.largest, delay: 0, next, bitmap };
    const packet = writePacket({ number: ++this.packets, asks, closing, acknowledgement, segment });
    const ids = { to: this.theirId!, from: this.end.id };
    if (this.token === undefined) this.transmit({ kind: Kind.data, ...ids, body: packet });
    else this.transmit({ kind: Kind.opening, ...ids, body: join(u48(this.end.session), u48(this.token), packet) });
  }

  /** Sends a recorded hello that asks whether the link is still there. */
  ask(hello: Datagram) {
    this.transmit({ ...hello, to: this.theirId! });
  }

  /** Restarts: from now on, it only answers hellos, with this recorded datagram. */
  forget(gone: Datagram) {
    this.gone = gone;
    this.outstanding.clear();
  }

  /** Gives the packages that the datagram completes. */
  receive(datagram: Datagram): (Buffer | "end" | "restarted")[] {
    const { kind, to, from } = datagram;
    const { name, peer, id, session } = this.end;
    const body = new Reader(datagram.body);
    if (kind === Kind.gone && to === id && from === this.theirId && body.u48() !== this.theirSession) {
      this.outstanding.clear();
      return ["restarted"];
    }
    if (this.gone && kind === Kind.hello && to === id) this.transmit({ ...this.gone, to: from });
    if (this.gone || kind > Kind.data) return [];
    if (kind !== Kind.data) this.theirSession = body.u48();
    if (kind === Kind.hello) {
      deepStrictEqual([body.string(), body.string()], [name, peer], "a hello has the wrong names");
      if (to === 0) this.transmit({ kind: Kind.welcome, to: from, from: id, body: join(u48(session), u48(TOKEN)) });
      return [];
    }
    deepStrictEqual([to, from], [id, this.theirId ?? from], "a datagram has the wrong link ids");
    if (kind === Kind.welcome && this.theirId === undefined) this.token = body.u48();
    if (kind === Kind.opening) deepStrictEqual(body.u48(), TOKEN, "an opening has the wrong token");
    if (kind === Kind.data && this.theirId === undefined) throw new Error("data came before an opening");
    this.theirId = from;
    const packet = readPacket(datagram);
    if (!packet) return [];
    this.token = undefined;
    this.largest = Math.max(this.largest, packet.number);
    if (packet.acknowledgement) this.acknowledged(packet.acknowledgement);
    const packages = packet.segment ? this.incoming.add(packet.segment) : [];
    if (packet.asks) this.send({ asks: false, closing: false });
    return packages;
  }

  private acknowledged({ largest, next, bitmap }: NonNullable<Packet["acknowledgement"]>) {
    const below = Array.from({ length: next }, (_, number) => number);
    const bits = Array.from({ length: 8 * bitmap.length }, (_, bit) => bit);
    const above = bits.filter((bit) => bitmap[bit >> 3]! & (1 << (bit & 7))).map((bit) => next + 1 + bit);
    const covered = [...below, ...above];
    if (largest > this.packets || covered.some((number) => (this.sent.get(number) ?? Infinity) > largest))
      throw new Error("a packet acknowledges what cannot have arrived");
    for (const number of covered) this.outstanding.delete(number);
  }
}
