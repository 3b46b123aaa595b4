// Datagrams and packets of version 1.
import { crc32 } from "node:zlib";
import { bytes, join, Reader, u48, u8, uint } from "./bytes.js";

export const Kind = {
  hello: 1,
  welcome: 2,
  opening: 3,
  data: 4,
  gone: 6,
  initiation: 8,
  response: 9,
  sealed: 10,
} as const;

export interface Datagram {
  readonly kind: number;
  readonly to: number;
  readonly from: number;
  readonly body: Buffer;
}

export interface Packet {
  readonly number: number;
  readonly asks: boolean;
  readonly closing: boolean;
  readonly acknowledgement?: { largest: number; delay: number; next: number; bitmap: Buffer } | undefined;
  readonly segment?: { number: number; bytes: Buffer } | undefined;
}

export function readDatagram(buffer: Buffer): Datagram {
  const reader = new Reader(buffer);
  const version = reader.u8();
  if (version !== 1) throw new Error(`a datagram has version ${version}`);
  return { kind: reader.u8(), to: reader.u48(), from: reader.u48(), body: reader.rest() };
}

export const writeDatagram = ({ kind, to, from, body }: Datagram) => join(u8(1), u8(kind), u48(to), u48(from), body);

export function withCrc(buffer: Buffer) {
  const crc = Buffer.alloc(4);
  crc.writeUInt32LE(crc32(buffer));
  return join(buffer, crc);
}

export function withoutCrc(buffer: Buffer) {
  const checked = buffer.subarray(0, -4);
  if (!withCrc(checked).equals(buffer)) throw new Error("a datagram has the wrong CRC");
  return checked;
}

/** The packet of an opening or of data. */
export function readPacket({ kind, body }: Datagram): Packet | undefined {
  if (kind !== Kind.opening && kind !== Kind.data) return undefined;
  const reader = new Reader(body.subarray(kind === Kind.opening ? 12 : 0));
  const flags = reader.u8();
  return {
    number: reader.uint(),
    asks: (flags & 4) > 0,
    closing: (flags & 8) > 0,
    acknowledgement:
      flags & 1
        ? { largest: reader.uint(), delay: reader.uint(), next: reader.uint(), bitmap: reader.bytes() }
        : undefined,
    segment: flags & 2 ? { number: reader.uint(), bytes: reader.rest() } : undefined,
  };
}

export function writePacket({ number, asks, closing, acknowledgement: ack, segment }: Packet) {
  return join(
    u8((ack ? 1 : 0) | (segment ? 2 : 0) | (asks ? 4 : 0) | (closing ? 8 : 0)),
    uint(number),
    ...(ack ? [uint(ack.largest), uint(ack.delay), uint(ack.next), bytes(ack.bitmap)] : []),
    ...(segment ? [uint(segment.number), segment.bytes] : []),
  );
}

/** Puts one direction's segments in order, and cuts them into packages. */
export class Segments {
  next = 0;
  private readonly early = new Map<number, Buffer>();
  private unread = Buffer.alloc(0);

  /** Gives the packages that the segment completes, and "end" for mark 0. */
  add({ number, bytes }: NonNullable<Packet["segment"]>) {
    if (number >= this.next) this.early.set(number, bytes);
    for (let segment; (segment = this.early.get(this.next)); this.early.delete(this.next++))
      this.unread = join(this.unread, segment);
    const packages: (Buffer | "end")[] = [];
    while (this.unread.some((byte) => byte < 128)) {
      const reader = new Reader(this.unread);
      const mark = reader.uint();
      if (mark - 2 > reader.left) break;
      if (mark !== 1) packages.push(mark === 0 ? "end" : reader.raw(mark - 2));
      this.unread = join(reader.rest());
    }
    return packages;
  }

  get bitmap() {
    const bits = [...this.early.keys()].map((number) => number - this.next - 1);
    const bitmap = Buffer.alloc(Math.ceil((Math.max(-1, ...bits) + 1) / 8));
    for (const bit of bits) bitmap[bit >> 3]! |= 1 << (bit & 7);
    return bitmap;
  }
}
