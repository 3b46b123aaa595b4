import { Malformed, Reader, type Writer } from "../bytes.js";
import { crc32 } from "./crc32.js";

export const VERSION = 1;
export const MAX_DATAGRAM = 1200;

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
} as const;

export const Flag = { acknowledgement: 1, segment: 2, eliciting: 4, closing: 8 } as const;

/** What the length before a package means when it is below `package`. */
export const Mark = { end: 0, ping: 1, package: 2 } as const;

/** How many segments may be sent from the oldest unacknowledged one on. It bounds what a receiver holds. */
export const WINDOW = 1024;

/**
 * Guards datagrams against change. Everything sent passes through `seal` and everything received through `open`,
 * so authenticated encryption can take the checksum's place: the link ids and the packet number, which is never
 * reused, are there to pick its key and be its nonce.
 */
export interface Protection {
  /** How many bytes `seal` adds. */
  readonly overhead: number;
  seal(datagram: Writer): void;
  /** A reader of what was sealed. Throws `Malformed`. */
  open(datagram: Uint8Array): Reader;
}

export const checksum: Protection = {
  overhead: 4,
  seal(datagram) {
    datagram.u32(crc32(datagram.storage, datagram.length));
  },
  open(datagram) {
    // Running a CRC over its own value always leaves this residue.
    if (datagram.length < 4 || crc32(datagram, datagram.length) !== 0x2144df1c) throw new Malformed("wrong checksum");
    return new Reader(datagram, 0, datagram.length - 4);
  },
};

/** Version, kind, ids, session, token, flags, packet number, an acknowledgement with no bitmap, segment number. */
export const MAX_HEADER = 2 + 12 + 12 + 1 + 8 + (8 + 3 + 8 + 1) + 8;
