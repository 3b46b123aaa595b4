// Reads sleeping conversations from the store as their times come, and deletes those that have been kept long enough.
import type { Clock } from "../clock.js";
import type { StoredRow } from "../store/store.js";
import { EarliestTimer } from "./earliest-timer.js";
import { MAX_RESTING } from "./sleep.js";
import type { StoreQueue } from "./store-queue.js";

const PAGE = 256;
/** With very many in memory, each page waits so many milliseconds for earlier ones to go back to sleep. */
const CROWDED_PAUSE = 50;
/** Rows are deleted at most this much later than they might be, so that many go together. */
const PRUNING_SLACK = 60_000;
const VIRTUAL_HORIZON = 6 * 3_600_000;

export class DueRows {
  private readonly deadlines: EarliestTimer;
  private readonly checks: EarliestTimer;
  private readonly expiries: EarliestTimer;
  private pruneAt = Infinity;
  private claiming = false;
  private stopped = false;

  constructor(
    private readonly queue: StoreQueue,
    private readonly clock: Clock,
    private readonly retention: number,
    private readonly awake: { readonly size: number },
    private readonly take: (row: StoredRow) => void,
  ) {
    this.deadlines = new EarliestTimer(clock, false, (now) => this.claim(now));
    this.checks = new EarliestTimer(clock, true, (now) => this.claim(now));
    this.expiries = new EarliestTimer(clock, true, (now) => this.prune(now));
    this.prune(clock.now());
  }

  wakeBy({ deadline, checkAt }: { deadline: number | undefined; checkAt: number | undefined }, earliest = 0): void {
    this.deadlines.ringBy(deadline === undefined ? undefined : Math.max(deadline, earliest));
    this.checks.ringBy(checkAt === undefined ? undefined : Math.max(checkAt, earliest));
  }

  expireBy(time = Infinity): void {
    const { clock } = this;
    this.pruneAt = Math.min(this.pruneAt, time + Math.min(PRUNING_SLACK, this.retention / 10 + 100));
    // A virtual clock with nothing else to do would jump to a far timer, and so forget every key at once.
    if (clock.origin === undefined || this.pruneAt < clock.now() + VIRTUAL_HORIZON) this.expiries.ringBy(this.pruneAt);
  }

  pruneIfDue(): void {
    const now = this.clock.now();
    if (now >= this.pruneAt && !this.stopped) this.prune(now);
  }

  claim(time = this.clock.now()): void {
    if (this.claiming || this.stopped) return;
    this.claiming = true;
    this.queue.call(
      (store) => store.claimDue(Math.max(time, this.clock.now()), PAGE),
      (due) => {
        this.claiming = false;
        if (this.stopped) return;
        this.deadlines.cancel();
        this.checks.cancel();
        for (const row of due.rows) this.take(row);
        this.wakeBy(due, this.awake.size > 4 * MAX_RESTING ? this.clock.now() + CROWDED_PAUSE : 0);
      },
    );
  }

  stop(): void {
    this.stopped = true;
    for (const timer of [this.deadlines, this.checks, this.expiries]) timer.cancel(true);
  }

  private prune(now: number): void {
    this.pruneAt = Infinity;
    this.expiries.cancel();
    this.queue.call(
      (store) => store.prune(now, 4 * PAGE),
      (next) => (next !== undefined && next <= now ? this.expiries.ringBy(now) : this.expireBy(next)),
    );
  }
}
