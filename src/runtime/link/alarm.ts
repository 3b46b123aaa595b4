import type { Clock, Timer } from "../clock.js";

/** By how many milliseconds a deadline may recede before the timer follows it. */
const SLACK = 2;

/** One timer for deadlines that move with every packet. It may ring early, which costs less than keeping it exact. */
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
    if (deadline === Infinity || (deadline >= this.at && deadline <= this.at + SLACK)) return;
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
