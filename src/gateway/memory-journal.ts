// The journal of a gateway without a store. At a limit it drops only what the program has read.
import type { Journal, Summary } from "./journal.js";
import { KeptEvents } from "./kept-events.js";
import type { Limits } from "./limits.js";

interface Kept {
  summary: Summary;
  readonly events: KeptEvents;
  /** Lets the next event in. */
  resume?: (() => void) | undefined;
}

export class MemoryJournal implements Journal {
  lastListed = 0;
  private readonly kept = new Map<string, Kept>();
  /** By `listedAt`. Up to half of them have been forgotten. */
  private order: Pick<Summary, "id" | "listedAt">[] = [];
  /** With the time of each end, oldest first. */
  private readonly ended = new Map<Kept, number>();
  /** Those of them whose events have all been read. */
  private readonly spent = new Set<Kept>();
  /** Those that may have events to spare. */
  private readonly acknowledged = new Set<Kept>();
  private readonly total = { bytes: 0 };

  constructor(
    private readonly limits: Limits,
    private readonly onForget: (id: string) => void,
  ) {}

  private readonly isFull = (): boolean => this.total.bytes > this.limits.allEvents;

  makeRoom(): boolean {
    const isCrowded = (): boolean => this.ended.size >= this.limits.ended;
    for (const kept of this.spent) {
      if (!isCrowded()) break;
      this.forget(kept);
    }
    for (const kept of this.acknowledged) {
      kept.events.dropWhile(this.isFull);
      if (!this.isFull()) break;
      this.acknowledged.delete(kept);
    }
    return !isCrowded() && !this.isFull();
  }

  save(summary: Summary): void {
    const { id, listedAt, ending } = summary;
    let kept = this.kept.get(id);
    if (!kept) {
      this.kept.set(id, (kept = { summary, events: new KeptEvents(this.total) }));
      this.order.push({ id, listedAt });
      this.lastListed = listedAt;
    }
    kept.summary = summary;
    if (ending) this.ended.set(kept, performance.now());
    this.noteIfSpent(kept);
  }

  find(id: string): Summary | undefined {
    return this.kept.get(id)?.summary;
  }

  list(after: number, which: "open" | "all", count: number): Summary[] {
    const { order } = this;
    let start = 0;
    for (let end = order.length; start < end;) {
      const middle = (start + end) >>> 1;
      if ((order[middle]?.listedAt ?? 0) > after) end = middle;
      else start = middle + 1;
    }
    const found: Summary[] = [];
    for (let entry; found.length < count && (entry = order[start]); start++) {
      const summary = this.find(entry.id);
      if (summary && (which === "all" || !summary.ending)) found.push(summary);
    }
    return found;
  }

  append(id: string, _number: number, version: number, json: Uint8Array): Promise<void> | undefined {
    const kept = this.kept.get(id);
    kept?.events.add(version, json);
    return !kept || this.takesMore(kept) ? undefined : new Promise((resolve) => (kept.resume = resolve));
  }

  acknowledge(id: string, version: number): void {
    const kept = this.kept.get(id);
    if (!kept || version <= kept.events.acknowledged) return;
    kept.events.acknowledged = version;
    this.acknowledged.add(kept);
    this.noteIfSpent(kept);
    if (!kept.resume || !this.takesMore(kept)) return;
    kept.resume();
    kept.resume = undefined;
  }

  events(id: string, after: number, upTo: number): Iterable<Uint8Array> | undefined {
    const kept = this.kept.get(id);
    const events = kept?.events.between(after, upTo);
    if (kept) this.noteIfSpent(kept);
    return events;
  }

  flush(): void {}

  prune(): void {
    const limit = performance.now() - this.limits.endedTime;
    for (const [kept, time] of this.ended) {
      if (time > limit) break;
      this.forget(kept);
    }
  }

  /** Each can always have its share of the total, so one that is not read holds up no other. */
  private takesMore({ events }: Kept): boolean {
    const { limits } = this;
    events.dropWhile(() => events.bytes > limits.events);
    if (this.isFull()) this.makeRoom();
    return events.bytes <= (this.isFull() ? limits.allEvents / limits.open : limits.events);
  }

  private noteIfSpent(kept: Kept): void {
    if (!kept.summary.ending || kept.events.hasUnread || this.spent.has(kept)) return;
    this.spent.add(kept);
    // No poll follows the one that shows the end, so none would say that the program has the last events.
    kept.events.acknowledged = kept.summary.version;
    this.acknowledged.delete(kept);
    this.acknowledged.add(kept);
  }

  private forget(kept: Kept): void {
    this.kept.delete(kept.summary.id);
    for (const holder of [this.ended, this.spent, this.acknowledged]) holder.delete(kept);
    kept.events.dropWhile(() => true, Infinity);
    if (this.order.length > 2 * this.kept.size) this.order = this.order.filter(({ id }) => this.kept.has(id));
    this.onForget(kept.summary.id);
  }
}
