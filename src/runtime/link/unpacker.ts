import { Malformed, Reader } from "../bytes.js";
import { bytesAfter, FRAGMENT, Mark, MAX_PACKAGE, NUMBERS } from "./marks.js";

/** How many packages a peer may have in fragments at once, and how long they may be together. */
const MAX_OPEN = 32;
const MAX_PROMISED = 60 * 2 ** 20;
/** The largest buffer that is kept for the next package. */
const MAX_SPARE = 2 ** 20;
const EMPTY = new Uint8Array(0);

/** A package in parts. Its buffer grows as they come, so a length that is only claimed costs nothing. */
interface Incomplete {
  /** Absent unless it comes in fragments. */
  readonly number: number | undefined;
  readonly length: number;
  buffer: Uint8Array;
  filled: number;
}

/** Finds the packages in the bytes that arrive in segments. Either may span several of the other. */
export class Unpacker {
  /** It takes no more: the end mark has come, or it has been stopped. */
  done = false;
  hasEndMark = false;
  /** The size of its buffers. */
  held = 0;
  private readonly deliver: (content: Reader) => void;
  /** The mark that is being read, and the bits of it so far. */
  private mark = 0;
  private shift = 0;
  /** Where the bytes after the last mark go, and how many of them are still to come. */
  private current: Incomplete | undefined = undefined;
  private missing = 0;
  private inFragments: Map<number, Incomplete> | undefined = undefined;
  private nextNumber = 0;
  /** The sum of the lengths of all packages in parts. */
  private promised = 0;
  private spare: Uint8Array = EMPTY;

  constructor(deliver: (content: Reader) => void) {
    this.deliver = deliver;
  }

  /** Throws `Malformed` if the link cannot go on. */
  feed(segment: Reader): void {
    while (segment.remaining > 0 && !this.done) {
      if (this.current) this.gather(this.current, segment);
      else this.readMark(segment);
    }
  }

  trim(): void {
    this.held -= this.spare.length;
    this.spare = EMPTY;
  }

  stop(): void {
    this.done = true;
    this.current = this.inFragments = undefined;
    this.spare = EMPTY;
    this.held = 0;
  }

  private readMark(segment: Reader): void {
    const byte = segment.byte();
    const mark = this.mark | ((byte & 127) << this.shift);
    if (byte > 127 && this.shift === 21) throw new Malformed("a package is larger than the limit");
    this.mark = byte > 127 ? mark : 0;
    this.shift = byte > 127 ? this.shift + 7 : 0;
    if (byte > 127 || mark === Mark.ping) return;
    const count = bytesAfter(mark);
    if (mark === Mark.end) this.done = this.hasEndMark = true;
    else if (mark < Mark.first && count <= segment.remaining) this.deliver(segment.part(count));
    else {
      this.current = mark < Mark.first ? this.begin(count, undefined) : this.ofFragment(mark);
      this.missing = count;
    }
  }

  private ofFragment(mark: number): Incomplete {
    const open = (this.inFragments ??= new Map<number, Incomplete>());
    if (mark >= Mark.next) {
      const incomplete = open.get(mark - Mark.next);
      if (!incomplete) throw new Malformed("a fragment belongs to no package");
      return incomplete;
    }
    if (mark - Mark.first <= FRAGMENT) throw new Malformed("a small package is in fragments");
    if (open.size >= MAX_OPEN) throw new Malformed("too many packages are in fragments");
    const number = this.nextNumber++ % NUMBERS;
    const incomplete = this.begin(mark - Mark.first, number);
    open.set(number, incomplete);
    return incomplete;
  }

  private begin(length: number, number: number | undefined): Incomplete {
    if (length > MAX_PACKAGE) throw new Malformed("a package is larger than the limit");
    if ((this.promised += length) > MAX_PROMISED) throw new Malformed("too many bytes are in fragments");
    const buffer = this.spare.length <= Math.max(2 * length, FRAGMENT) ? this.spare : EMPTY;
    if (buffer === this.spare) this.spare = EMPTY;
    return { number, length, buffer, filled: 0 };
  }

  private gather(incomplete: Incomplete, segment: Reader): void {
    const count = Math.min(this.missing, segment.remaining);
    if (incomplete.filled + count > incomplete.buffer.length) this.grow(incomplete, incomplete.filled + count);
    incomplete.buffer.set(segment.raw(count), incomplete.filled);
    incomplete.filled += count;
    if ((this.missing -= count) === 0) this.current = undefined;
    if (incomplete.filled < incomplete.length) return;
    const { number, length, buffer } = incomplete;
    if (number !== undefined) this.inFragments?.delete(number);
    this.promised -= length;
    const keeps = buffer.length <= MAX_SPARE && buffer.length > this.spare.length;
    this.held -= (keeps ? this.spare : buffer).length;
    if (keeps) this.spare = buffer;
    this.deliver(new Reader(buffer, 0, length));
  }

  private grow(incomplete: Incomplete, needed: number): void {
    const buffer = new Uint8Array(Math.min(Math.max(needed, 2 * incomplete.buffer.length), incomplete.length));
    buffer.set(incomplete.buffer);
    this.held += buffer.length - incomplete.buffer.length;
    incomplete.buffer = buffer;
  }
}
