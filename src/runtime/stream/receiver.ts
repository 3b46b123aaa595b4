// One receiver of one stream. It acknowledges what its program has read, so a slow reader holds the sender back.
import { Malformed, type Reader } from "../bytes.js";
import type { Clock } from "../clock.js";
import { AbandonedError, textOf, writeCause, type Cause } from "../abandonment.js";
import { tagOf } from "../core/packages.js";
import type { Link } from "../link/link.js";
import { begin, Kind } from "./packages.js";
import type { Chunk, IncomingStream } from "./stream.js";
import { Window } from "./window.js";

export interface Announcement {
  readonly id: string;
  readonly topic: string;
  readonly to: readonly string[];
}

interface Read {
  readonly resolve: (result: IteratorResult<Chunk, undefined>) => void;
  readonly reject: (error: AbandonedError) => void;
}

export class StreamReceiver implements IncomingStream {
  readonly id: string;
  readonly from: string;
  readonly to: readonly string[];
  private readonly tag: number;
  private readonly topic: string;
  private readonly received = new Window();
  private readonly unread = new Map<number, Chunk>();
  private readonly reads: Read[] = [];
  /** Packages that the program has read, the end among them. */
  private taken = 0;
  private acknowledging = false;
  private sealed = false;
  private over = false;
  private error: AbandonedError | undefined = undefined;

  constructor(
    { id, topic, to }: Announcement,
    private readonly link: Link,
    private readonly host: { readonly name: string; readonly clock: Clock },
    private readonly advice: number,
    private readonly onOver: () => void,
  ) {
    this.id = id;
    this.from = link.peer;
    this.to = to;
    this.tag = tagOf(id);
    this.topic = topic;
    this.acknowledgeSoon();
  }

  [Symbol.asyncIterator](): AsyncIterator<Chunk, undefined> {
    return {
      next: () =>
        new Promise((resolve, reject) => {
          this.reads.push({ resolve, reject });
          this.deliver();
        }),
      return: () => {
        // If the loop was left by a throw, that is the better cause, and comes first.
        this.host.clock.soon(() => this.abort("it stopped reading"));
        return Promise.resolve({ done: true, value: undefined });
      },
    };
  }

  abort(reason = ""): void {
    this.abandon({ reason: "aborted", agent: this.host.name, detail: textOf(reason) });
  }

  /** Takes a chunk or the end. Throws `Malformed` if the sender had no right to send it. */
  receive(body: Reader, end: boolean): void {
    const { received } = this;
    const base = received.next - body.uint();
    if (this.sealed || base < received.base || base > this.taken) throw new Malformed("a chunk out of turn");
    received.slide(base);
    if (!received.admits(this.advice)) throw new Malformed("a chunk beyond the window");
    if (end) {
      this.sealed = true;
      received.close();
    } else {
      const bytes = body.copy(body.remaining);
      this.unread.set(received.next, { bytes, knowledge: received.add(bytes.length) });
    }
    this.deliver();
  }

  /** The sender is gone or has given up. What has come can still be read. */
  lose(cause: Cause): void {
    if (this.over) return;
    if (!this.sealed) this.error = this.errorOf(cause);
    this.stop();
    this.deliver();
  }

  abandon(cause: Cause): void {
    if (!this.over) {
      writeCause(begin(this.link, Kind.refuse, this.tag), cause, this.host.name, this.from);
      this.link.commit(false, this.tag);
      this.stop();
    } else if (this.unread.size === 0) return;
    this.error = this.errorOf(cause);
    this.unread.clear();
    this.deliver();
  }

  /** The program's reader has thrown. Unless that only passes on how the stream ended, it is a fault of this agent. */
  threw(error: unknown): void {
    if (error === this.error) return;
    console.error(`The reader of the stream ${JSON.stringify(this.topic)} at ${this.host.name} threw.`, error);
    this.abandon({ reason: "handler", agent: this.host.name, detail: textOf(error), error });
  }

  private errorOf(cause: Cause): AbandonedError {
    return new AbandonedError(this.id, `stream ${JSON.stringify(this.topic)}`, cause);
  }

  private deliver(): void {
    const { reads, unread } = this;
    while (reads.length > 0) {
      const value = unread.get(this.taken);
      if (value) {
        unread.delete(this.taken++);
        this.acknowledgeSoon();
        reads.shift()?.resolve({ done: false, value });
      } else if (this.error) reads.shift()?.reject(this.error);
      else if (this.sealed) {
        this.finish();
        reads.shift()?.resolve({ done: true, value: undefined });
      } else return;
    }
  }

  /** At once, since the program may close the agent next. */
  private finish(): void {
    if (this.over) return;
    this.taken++;
    this.acknowledge();
    this.stop();
  }

  private acknowledgeSoon(): void {
    if (!this.acknowledging) this.host.clock.soon(this.acknowledge);
    this.acknowledging = true;
  }

  private readonly acknowledge = (): void => {
    this.acknowledging = false;
    if (this.over) return;
    const writer = begin(this.link, Kind.ack, this.tag);
    writer.uint(this.taken);
    writer.uint(this.advice);
    this.link.commit(false, this.tag);
  };

  private stop(): void {
    this.over = true;
    this.received.close();
    this.onOver();
  }
}
