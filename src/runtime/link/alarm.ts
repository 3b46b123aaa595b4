import type { Clock, Timer } from "../clock.js";

/**
 * One timer for deadlines that keep moving. It is only ever moved forward: to ring early, find nothing due and be set
 * again costs less than a new timer for each packet.
 */
export class Alarm {
  private readonly clock: Clock;
  private readonly ring: () => void;
  private timer: Timer | undefined;
  private at = Infinity;

  /** `task` is told by how much it is late. */
  constructor(clock: Clock, task: (late: number) => void) {
    this.clock = clock;
    this.ring = () => {
      const late = Math.max(0, clock.now() - this.at);
      this.timer = undefined;
      this.at = Infinity;
      task(late);
    };
  }

  ringBy(deadline: number, now: number): void {
    if (deadline >= this.at) return;
    this.timer?.cancel();
    this.at = Math.max(deadline, now);
    this.timer = this.clock.after(this.at - now, this.ring);
  }

  cancel(): void {
    this.timer?.cancel();
    this.timer = undefined;
    this.at = Infinity;
  }
}
