import type { Writer } from "../bytes.js";
import { crc32 } from "./crc32.js";

export const VERSION = 1;
export const MAX_DATAGRAM = 1200;
/** On a connection without keys. */
export const MAX_FRAME = 16_384;

export const Kind = {
  hello: 1,
  welcome: 2,
  /** Data, with what the peer needs to accept the link or its new address. */
  opening: 3,
  data: 4,
  /** The link addressed never was the sender's partner, so it has delivered nothing of the sender's. */
  taken: 5,
  /** The link addressed has ended or is unknown. */
  gone: 6,
  /** The link addressed has ended in good order. */
  closed: 7,
  /** The two messages of a Noise handshake. */
  initiation: 8,
  response: 9,
  /** One of the first seven kinds, encrypted. */
  sealed: 10,
  /** The two ends disagree about keys. */
  refused: 11,
} as const;

export const Flag = {
  acknowledgement: 1,
  segment: 2,
  eliciting: 4,
  closing: 8,
  /** In an opening or a welcome: the sender knows fragments, reports and the two flags below. */
  extended: 16,
  /** The sender is short of memory, and asks for one package in fragments at a time. */
  short: 32,
  /** The sender has no use for the link, which may end if the receiver has none either. */
  idle: 64,
  /** In an opening or a welcome: the sender has a store. */
  durable: 128,
} as const;

/** How many segments may be sent from the oldest unacknowledged one on. It bounds what a receiver holds. */
export const WINDOW = 1024;

/** Starts a datagram afresh. */
export function writeHeader(datagram: Writer, kind: number, to: number, from: number): Writer {
  datagram.reset();
  datagram.byte(VERSION);
  datagram.byte(kind);
  datagram.u48(to);
  datagram.u48(from);
  return datagram;
}

/** Detects accidental damage to a datagram that has no authentication tag. */
export const checksum = {
  overhead: 4,
  seal(datagram: Writer): void {
    datagram.u32(crc32(datagram.storage, datagram.length));
  },
  holds(datagram: Uint8Array): boolean {
    // Running a CRC over its own value always leaves this residue.
    return datagram.length >= 4 && crc32(datagram, datagram.length) === 0x2144df1c;
  },
};

/** Version, kind, ids, session, token, flags, packet number, an acknowledgement with no bitmap, segment number. */
export const MAX_HEADER = 2 + 12 + 12 + 1 + 8 + (8 + 3 + 8 + 1) + 8;
