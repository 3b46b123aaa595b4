// The packages of a conversation. docs/wire-packages.md describes them.
import { VERSION_CODE } from "../../machine/label.js";
import { Malformed, unlessMalformed, type Reader, type Writer } from "../bytes.js";

/** The low four bits of a package's first byte. */
export const Kind = {
  event: 0,
  ack: 1,
  request: 2,
  /** A request that carries its event, for a holder that is the only recipient. */
  proposal: 3,
  grant: 4,
  probe: 5,
  /** The answer to a probe or a request about a conversation that has been forgotten. */
  gone: 6,
  drop: 7,
  abandon: 8,
  /** The sender can be dropped, so the conversation may outlive it. */
  droppable: 9,
  /** The answer to a probe that asks for one: somebody holds the floor. */
  alive: 10,
  /** How many streamed events the receiver may have in flight to the sender. */
  window: 11,
  /** An event that the next may follow before it is acknowledged. Only for a peer that has sent `window`. */
  streamed: 12,
} as const;

/** The high four bits. */
export const Flag = {
  /** The floor passes with this event. */
  pass: 0x10,
  /** On a probe: the sender has lost its way to the floor, or relays for one that has, and wants `Kind.alive`. */
  asks: 0x10,
  /** On an abandon: the sender cannot tell whether a dialogue with a deadline has begun for it. */
  unsure: 0x10,
  /** On a request: it asks for nothing, and is about regions. See `regions/packages.ts`. */
  region: 0x10,
  /** The receiver is in a dialogue with a deadline, so its events happen only once they are acknowledged. */
  underDeadline: 0x20,
  /** On an abandon: it says only that the sender has left. A hub or a keeper decides what becomes of the conversation. */
  alone: 0x20,
  /** The first event between the two agents; an `Opening` follows the header. */
  opening: 0x40,
  /** On a probe: a request or a timer waits for the receiver's acknowledgement. The first release ignores it. */
  hurry: 0x40,
  /** The sender may want the floor after the event that it acknowledges. */
  wants: 0x80,
} as const;

export const TAG_BYTES = 6;

export interface Header {
  readonly kind: number;
  readonly flags: number;
  /** The first 48 bits of the conversation's id. */
  readonly tag: number;
  /** How many events the sender has sent to the receiver, this one included. */
  readonly sequence: number;
  /** How many it has taken from the receiver. */
  readonly acknowledgement: number;
}

export interface Opening {
  /** 128 bits in hexadecimal. */
  readonly id: string;
  readonly protocol: string;
  /** Of the sender's version. */
  readonly fingerprint: string;
  /** That of the version in which the conversation was opened, if it is another. */
  readonly openedIn?: string | undefined;
  /** In one that has been read, the rest of its package. Whoever looks ahead in it makes a fork. */
  readonly rest?: Reader;
}

export function writeHeader(
  writer: Writer,
  kindAndFlags: number,
  tag: number,
  sequence: number,
  acknowledgement: number,
): Writer {
  writer.byte(kindAndFlags);
  writer.u48(tag);
  writer.uint(sequence);
  writer.uint(acknowledgement);
  return writer;
}

export function readHeader(first: number, reader: Reader): Header {
  const kind = first & 0x0f;
  if (kind > Kind.streamed) throw new Malformed("a package is of no known kind");
  return { kind, flags: first & 0xf0, tag: reader.u48(), sequence: reader.uint(), acknowledgement: reader.uint() };
}

/** `role` is the receiver's in the started protocol, or empty if the receiver is known to have joined. */
export function writeOpening(writer: Writer, { id, protocol, fingerprint, openedIn }: Opening, role: string): void {
  writer.string(id);
  writer.string(protocol);
  writer.string(fingerprint);
  writer.string(role);
  if (openedIn !== undefined) writeFingerprint(writer, openedIn);
}

export function readOpening(reader: Reader): Opening & { readonly role: string } {
  const [id, protocol, fingerprint, role] = [readId(reader), reader.string(), reader.string(), reader.string()];
  return { id, protocol, fingerprint, role, openedIn: readFingerprint(reader), rest: reader };
}

/** It stands where a label's code would, so an agent of the first release refuses the event rather than misread it. */
export function writeFingerprint(writer: Writer, fingerprint: string): void {
  writer.u32(VERSION_CODE);
  writer.string(fingerprint);
}

/** Takes nothing if an event's label comes next. */
export function readFingerprint(reader: Reader): string | undefined {
  if (reader.peek() !== 0 || reader.remaining < 4 || reader.fork().u32() !== VERSION_CODE) return undefined;
  reader.skip(4);
  return reader.string();
}

/** That of the version in which a package's event is written, if the package names it. It takes nothing from the reader. */
export function fingerprintIn(reader: Reader): string | undefined {
  const first = reader.peek();
  const kind = first & 0x0f;
  if (kind !== Kind.event && kind !== Kind.streamed && kind !== Kind.proposal) return undefined;
  // Every event comes by here, so the header is only stepped over: its first byte, its tag, and two or three numbers.
  let at = 1 + TAG_BYTES;
  for (let numbers = kind === Kind.event ? 2 : 3; numbers > 0; at++) if (reader.peek(at) < 128) numbers--;
  const opens = kind === Kind.event && (first & Flag.opening) !== 0;
  return opens || reader.peek(at) === 0 ? fingerprintAt(reader.fork(), at, opens) : undefined;
}

/** Whoever takes a package that cannot be read finds that out again. */
function fingerprintAt(reader: Reader, at: number, opens: boolean): string | undefined {
  return unlessMalformed(() => {
    reader.skip(at);
    if (!opens) return readFingerprint(reader);
    // The id and the protocol.
    for (let field = 0; field < 2; field++) reader.skip(reader.uint());
    return reader.string();
  });
}

export function readId(reader: Reader): string {
  const id = reader.string();
  if (!/^[0-9a-f]{32}$/.test(id)) throw new Malformed("an id is not 32 hexadecimal digits");
  return id;
}

/** The number that the first 12 digits spell. */
export function tagOf(id: string): number {
  let tag = 0;
  for (let at = 0; at < 12; at++) {
    const code = id.charCodeAt(at);
    tag = tag * 16 + (code < 97 ? code - 48 : code - 87);
  }
  return tag;
}
