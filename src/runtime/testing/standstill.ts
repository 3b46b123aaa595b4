// Finds out that nothing more will happen in a conversation, which no agent in it can.
import type { Clock, Timer } from "../clock.js";

/** In beats: longer than a deadline, or a timer and then the slowest answer. */
const PATIENCE = 12;

export class Standstill {
  private timer: Timer | undefined;
  /** Beats since the last thing happened. They are counted, not timed, so that a busy machine delays them too. */
  private beats = 0;
  private wasIdle = false;

  constructor(
    private readonly clock: Clock,
    private readonly beat: number,
    /** Whether no datagram waits for its acknowledgement. However long that takes, it may yet lead to an event. */
    private readonly isIdle: () => boolean,
    /** The further beats that it can take for a region to be interrupted. */
    private readonly grace = 0,
  ) {}

  /** Resolves at a standstill. */
  watch(): Promise<void> {
    return new Promise((resolve) => {
      const tick = (): void => {
        const isIdle = ++this.beats >= PATIENCE + this.grace && this.isIdle();
        // An answer can be owed for a moment with nothing on its way, so once is not enough.
        if (isIdle && this.wasIdle) return resolve();
        this.wasIdle = isIdle;
        this.timer = this.clock.after(this.beat, tick);
      };
      tick();
    });
  }

  moved(): void {
    this.beats = 0;
  }

  stop(): void {
    this.timer?.cancel();
  }
}
