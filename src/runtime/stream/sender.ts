// The sender of one stream: it keeps within the slowest receiver's advice, and slides when all have acknowledged.
import { clampWindow } from "../../machine/window.js";
import { AbandonedError, textOf, writeCause, type Cause } from "../abandonment.js";
import type { Knowledge } from "../knowledge.js";
import { tagOf } from "../core/packages.js";
import type { Link } from "../link/link.js";
import { MAX_PAYLOAD } from "../payload/coder.js";
import { begin, Kind } from "./packages.js";
import type { OutgoingStream } from "./stream.js";
import { Window } from "./window.js";

interface Member {
  acknowledged: number;
  advice: number;
}

interface Write {
  /** Absent for the end. */
  readonly bytes: Uint8Array | undefined;
  readonly resolve: (knowledge: Knowledge) => void;
  readonly reject: (error: AbandonedError) => void;
  next: Write | undefined;
}

export class StreamSender implements OutgoingStream {
  readonly tag: number;
  readonly members = new Map<Link, Member>();
  /** Until it has advised, a receiver is trusted with one package. */
  window = 1;
  private readonly sent = new Window();
  private first: Write | undefined = undefined;
  private last: Write | undefined = undefined;
  private ending: Promise<void> | undefined = undefined;
  private sealed = false;
  private over = false;
  private error: AbandonedError | undefined = undefined;

  constructor(
    readonly id: string,
    private readonly topic: string,
    private readonly self: string,
    links: readonly Link[],
    private readonly onOver: () => void,
  ) {
    this.tag = tagOf(id);
    for (const link of links) {
      this.members.set(link, { acknowledged: 0, advice: 1 });
      const writer = begin(link, Kind.open, this.tag);
      writer.string(id);
      writer.string(topic);
      writer.uint(links.length);
      for (const { peer } of links) writer.string(peer);
      link.commit(false, this.tag);
    }
  }

  write(bytes: Uint8Array): Promise<Knowledge> {
    return new Promise((resolve, reject) => {
      if (!(bytes instanceof Uint8Array)) throw new TypeError("a chunk must be a Uint8Array, such as a Buffer");
      if (bytes.length > MAX_PAYLOAD)
        throw new RangeError(`a chunk may have at most ${MAX_PAYLOAD} bytes, but has ${bytes.length}`);
      if (this.ending) throw new Error("the stream has been ended, so nothing more can be written");
      this.enqueue({ bytes, resolve, reject, next: undefined });
    });
  }

  end(): Promise<void> {
    return (this.ending ??= this.finish());
  }

  abort(reason = ""): void {
    this.abandon({ reason: "aborted", agent: this.self, detail: textOf(reason) });
  }

  /** A stale or impossible acknowledgement is ignored. */
  acknowledge(link: Link, count: number, advice: number): void {
    const member = this.members.get(link);
    if (!member || count < member.acknowledged || count > this.sent.next) return;
    const width = clampWindow(advice);
    const matters = member.acknowledged === this.sent.base || width !== member.advice;
    member.acknowledged = count;
    member.advice = width;
    if (!matters) return;
    let base = count;
    this.window = width;
    for (const other of this.members.values()) {
      base = Math.min(base, other.acknowledged);
      this.window = Math.min(this.window, other.advice);
    }
    this.sent.slide(base);
    if (this.sealed && base === this.sent.next) this.stop();
    else this.flush();
  }

  /** Goes on over another link, for a receiver that has had none of the stream. `packages` are all that it was sent. */
  reopen(ended: Link, link: Link, packages: readonly Uint8Array[]): void {
    this.members.delete(ended);
    this.members.set(link, { acknowledged: 0, advice: 1 });
    for (const content of packages) {
      link.begin().raw(content);
      link.commit(false, this.tag);
    }
  }

  /** Whether the stream still needs a word from that receiver. */
  awaits(link: Link): boolean {
    const member = this.members.get(link);
    return member !== undefined && !(this.sealed && member.acknowledged === this.sent.next);
  }

  /** Tells every receiver but the one that it was `heardFrom`. Those that have the end can still read to it. */
  abandon(cause: Cause, heardFrom?: Link): void {
    if (this.over) return;
    this.error = new AbandonedError(this.id, `stream ${JSON.stringify(this.topic)}`, cause);
    for (const link of this.sealed ? [] : this.members.keys()) {
      if (link === heardFrom) continue;
      writeCause(begin(link, Kind.abort, this.tag), cause, this.self, link.peer);
      link.commit(false, this.tag);
    }
    for (let write = this.first; write; write = write.next) write.reject(this.error);
    this.first = this.last = undefined;
    this.stop();
  }

  private async finish(): Promise<void> {
    const end = await new Promise<Knowledge>((resolve, reject) =>
      this.enqueue({ bytes: undefined, resolve, reject, next: undefined }),
    );
    await end.reached(1);
    if (this.error) throw this.error;
  }

  private enqueue(write: Write): void {
    if (this.error) return write.reject(this.error);
    if (this.last) this.last.next = write;
    else this.first = write;
    this.last = write;
    this.flush();
  }

  private flush(): void {
    const { sent } = this;
    for (let write; (write = this.first) && sent.admits(this.window);) {
      this.first = write.next;
      if (!this.first) this.last = undefined;
      const { bytes } = write;
      for (const link of this.members.keys()) {
        const writer = begin(link, bytes ? Kind.chunk : Kind.end, this.tag);
        writer.uint(sent.next - sent.base);
        if (bytes) writer.raw(bytes);
        link.commit(false, this.tag);
      }
      this.sealed = !bytes;
      write.resolve(sent.add(bytes?.length ?? 0));
    }
  }

  private stop(): void {
    this.over = true;
    this.sent.close();
    this.onOver();
  }
}
