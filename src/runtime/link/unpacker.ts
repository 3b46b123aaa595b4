import { Malformed, Reader, Writer } from "../bytes.js";
import { MAX_PAYLOAD } from "../payload/coder.js";
import { Mark } from "./datagram.js";

/** A payload of the largest size, and room for what travels with it. */
export const MAX_PACKAGE = MAX_PAYLOAD + 2 ** 20;

/** Finds the packages in a stream that arrives in segments. Either may span several of the other. */
export class Unpacker {
  /** Whether the stream has ended. */
  done = false;
  private readonly deliver: (content: Reader) => void;
  /** The mark that is being read, and the bits of it so far. */
  private mark = 0;
  private shift = 0;
  /** A package in parts. It grows as they come, so a length that is only claimed costs nothing. */
  private partial: Writer | undefined;
  private missing = 0;

  constructor(deliver: (content: Reader) => void) {
    this.deliver = deliver;
  }

  /** Throws `Malformed` if the stream cannot go on. */
  feed(segment: Reader): void {
    while (segment.remaining > 0 && !this.done) {
      if (this.missing > 0) this.gather(segment);
      else this.readMark(segment);
    }
  }

  get held(): number {
    return this.partial?.storage.length ?? 0;
  }

  trim(): void {
    if (this.missing === 0) this.partial = undefined;
  }

  stop(): void {
    this.done = true;
    this.partial = undefined;
  }

  private readMark(segment: Reader): void {
    const byte = segment.byte();
    const mark = this.mark | ((byte & 127) << this.shift);
    if (mark - Mark.package > MAX_PACKAGE || (byte > 127 && this.shift === 21))
      throw new Malformed("a package is larger than the limit");
    this.mark = byte > 127 ? mark : 0;
    this.shift = byte > 127 ? this.shift + 7 : 0;
    if (byte > 127 || mark === Mark.ping) return;
    const length = mark - Mark.package;
    if (mark === Mark.end) this.done = true;
    else if (length <= segment.remaining) this.deliver(segment.part(length));
    else this.missing = length;
  }

  private gather(segment: Reader): void {
    const partial = (this.partial ??= new Writer());
    const count = Math.min(this.missing, segment.remaining);
    segment.copyTo(partial, count);
    this.missing -= count;
    if (this.missing > 0) return;
    this.deliver(new Reader(partial.storage, 0, partial.length));
    partial.reset();
  }
}
