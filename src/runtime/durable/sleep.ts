// Decides when a conversation that only waits leaves memory.
import type { Clock } from "../clock.js";
import { EarliestTimer } from "./earliest-timer.js";
import type { StoredConversation } from "./stored-conversation.js";

/** After so many milliseconds in which nothing has happened to it, or at once if more than so many are resting. */
const QUIET = 1000;
export const MAX_RESTING = 2000;

export class Sleep {
  /** Those that something has happened to since they were last looked at, oldest first. */
  private readonly resting = new Set<StoredConversation>();
  private readonly timer: EarliestTimer;

  constructor(
    private readonly clock: Clock,
    private readonly maySleep: (conversation: StoredConversation) => boolean,
    private readonly evict: (conversation: StoredConversation) => void,
  ) {
    this.timer = new EarliestTimer(clock, true, (now) => this.sweep(now));
  }

  add(conversation: StoredConversation): void {
    const { resting } = this;
    if (resting.has(conversation)) return;
    resting.add(conversation);
    this.timer.ringBy(this.clock.now() + (resting.size > MAX_RESTING ? 0 : QUIET));
  }

  delete(conversation: StoredConversation): void {
    this.resting.delete(conversation);
  }

  stop(): void {
    this.timer.cancel(true);
  }

  private sweep(now: number): void {
    const { resting } = this;
    for (const conversation of Array.from(resting)) {
      if (conversation.activeAt + QUIET > now && resting.size <= MAX_RESTING / 2) continue;
      const can = (): boolean => conversation.gate.isSaved && conversation.canSleep && this.maySleep(conversation);
      if (can()) conversation.probeIfDue();
      // Whatever keeps it awake will add it again as it ends.
      resting.delete(conversation);
      if (!can()) continue;
      conversation.sleeps = true;
      if (conversation.row.isFinished) this.evict(conversation);
      else conversation.gate.save();
    }
    if (resting.size > 0) this.timer.ringBy(now + QUIET / 2);
  }
}
