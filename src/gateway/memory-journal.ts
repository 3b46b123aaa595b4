// The journal of a gateway without a store. It stays within its limits, and never drops an event that is unread.
import type { Journal, Summary } from "./journal.js";
import type { Limits } from "./limits.js";

/** What an event takes in memory beyond its text. */
const OVERHEAD = 256;

interface Kept {
  summary: Summary;
  /** Those before `first` have been dropped. */
  events: ({ readonly version: number; readonly json: Uint8Array } | undefined)[];
  first: number;
  /** How many came before `events[0]`. */
  offset: number;
  bytes: number;
  droppedUpTo: number;
  readUpTo: number;
  /** Lets the next event in. */
  resume: (() => void) | undefined;
}

export class MemoryJournal implements Journal {
  lastListed = 0;
  private readonly kept = new Map<string, Kept>();
  /** With the time of each end, oldest first. */
  private readonly ended = new Map<Kept, number>();
  /** Those of them that the program has read to the end. */
  private readonly spent = new Set<Kept>();
  private bytes = 0;

  constructor(
    private readonly limits: Limits,
    private readonly onForget: (id: string) => void,
  ) {}

  makeRoom(): boolean {
    const isFull = (): boolean => this.bytes > this.limits.allEvents || this.ended.size >= this.limits.ended;
    for (const kept of this.spent) {
      if (!isFull()) break;
      this.forget(kept);
    }
    return !isFull();
  }

  save(summary: Summary): void {
    let kept = this.kept.get(summary.id);
    if (!kept) {
      kept = { summary, events: [], first: 0, offset: 0, bytes: 0, droppedUpTo: 0, readUpTo: 0, resume: undefined };
      this.kept.set(summary.id, kept);
      this.lastListed = summary.listedAt;
    }
    kept.summary = summary;
    if (!summary.ending) return;
    this.ended.set(kept, performance.now());
    this.acknowledge(summary.id, 0);
  }

  find(id: string): Summary | undefined {
    return this.kept.get(id)?.summary;
  }

  open(): Summary[] {
    return [...this.kept.values()].flatMap(({ summary }) => (summary.ending ? [] : summary));
  }

  listedAfter(version: number, count: number): Summary[] {
    const found: Summary[] = [];
    for (const { summary } of this.kept.values())
      if (summary.listedAt > version && found.push(summary) === count) break;
    return found;
  }

  append(id: string, _number: number, version: number, json: Uint8Array): Promise<void> | undefined {
    const kept = this.kept.get(id);
    if (!kept) return undefined;
    kept.events.push({ version, json });
    this.count(kept, json.length + OVERHEAD);
    return this.trim(kept) ? undefined : new Promise((resolve) => (kept.resume = resolve));
  }

  acknowledge(id: string, version: number): void {
    const kept = this.kept.get(id);
    if (!kept) return;
    kept.readUpTo = Math.max(kept.readUpTo, version);
    if (kept.summary.ending && !this.hasUnread(kept)) this.spent.add(kept);
    if (!kept.resume || (!kept.summary.ending && !this.trim(kept))) return;
    kept.resume();
    kept.resume = undefined;
  }

  events(id: string, after: number, upTo: number): Iterable<Uint8Array> | undefined {
    const kept = this.kept.get(id);
    if (!kept || after < kept.droppedUpTo) return undefined;
    let start = kept.events.length;
    while ((kept.events[start - 1]?.version ?? 0) > after) start--;
    return read(kept, kept.offset + start, upTo);
  }

  flush(): void {}

  prune(): void {
    const limit = performance.now() - this.limits.endedTime;
    for (const [kept, time] of this.ended) {
      if (time > limit) break;
      this.forget(kept);
    }
  }

  private hasUnread({ events, readUpTo }: Kept): boolean {
    return (events.at(-1)?.version ?? 0) > readUpTo;
  }

  /** Drops events that have been read, for as long as it is past a limit. Says whether it can take another. */
  private trim(kept: Kept): boolean {
    const isOver = (): boolean => kept.bytes > this.limits.events || this.bytes > this.limits.allEvents;
    if (this.bytes > this.limits.allEvents) this.makeRoom();
    for (let event; isOver() && (event = kept.events[kept.first]) && event.version <= kept.readUpTo;) {
      kept.events[kept.first++] = undefined;
      kept.droppedUpTo = event.version;
      this.count(kept, -event.json.length - OVERHEAD);
    }
    if (2 * kept.first > kept.events.length) {
      kept.events = kept.events.slice(kept.first);
      kept.offset += kept.first;
      kept.first = 0;
    }
    return !isOver() || !this.hasUnread(kept);
  }

  private count(kept: Kept, bytes: number): void {
    kept.bytes += bytes;
    this.bytes += bytes;
  }

  private forget(kept: Kept): void {
    this.kept.delete(kept.summary.id);
    this.ended.delete(kept);
    this.spent.delete(kept);
    this.count(kept, -kept.bytes);
    kept.offset = Infinity;
    kept.events = [];
    this.onForget(kept.summary.id);
  }
}

function* read(kept: Kept, from: number, upTo: number): Iterable<Uint8Array> {
  for (let number = from; ; number++) {
    if (number < kept.offset + kept.first) throw new Error("the events were dropped while they were being read");
    const event = kept.events[number - kept.offset];
    if (!event || event.version > upTo) return;
    yield event.json;
  }
}
