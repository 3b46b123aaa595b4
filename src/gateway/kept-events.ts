// One conversation's events, in memory.

/** What an event takes in memory beyond its text. */
const OVERHEAD = 256;

export class KeptEvents {
  bytes = 0;
  /** The program has said that it has those up to this version. */
  acknowledged = 0;
  private readonly events = new Map<number, { readonly version: number; readonly json: Uint8Array }>();
  private first = 0;
  private end = 0;
  private droppedUpTo = 0;
  private answeredUpTo = 0;

  /** `total` counts the bytes of all conversations. */
  constructor(private readonly total: { bytes: number }) {}

  /** Some have been in no answer, and the program has not skipped them. */
  get hasUnread(): boolean {
    return this.versionAt(this.end - 1) > Math.max(this.acknowledged, this.answeredUpTo);
  }

  add(version: number, json: Uint8Array): void {
    this.events.set(this.end++, { version, json });
    this.count(json.length + OVERHEAD);
  }

  /** Drops the oldest, up to that version. */
  dropWhile(isWanted: () => boolean, upTo = this.acknowledged): void {
    for (let event; isWanted() && (event = this.events.get(this.first)) && event.version <= upTo;) {
      this.events.delete(this.first++);
      this.droppedUpTo = event.version;
      this.count(-event.json.length - OVERHEAD);
    }
  }

  /** Undefined if some have been dropped. */
  between(after: number, upTo: number): Iterable<Uint8Array> | undefined {
    if (after < this.droppedUpTo) return undefined;
    let [start, end] = [this.end, this.end];
    for (; this.versionAt(start - 1) > after; start--) if (this.versionAt(start - 1) > upTo) end--;
    this.answeredUpTo = Math.max(this.answeredUpTo, upTo);
    return this.read(start, end);
  }

  private *read(start: number, end: number): Iterable<Uint8Array> {
    for (let number = start; number < end; number++) {
      const event = this.events.get(number);
      if (!event) throw new Error("the events were dropped while they were being read");
      yield event.json;
    }
  }

  private versionAt(number: number): number {
    return this.events.get(number)?.version ?? 0;
  }

  private count(bytes: number): void {
    this.bytes += bytes;
    this.total.bytes += bytes;
  }
}
