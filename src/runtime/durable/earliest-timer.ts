import type { Clock, Timer } from "../clock.js";

/** One timer for the earliest of many times. */
export class EarliestTimer {
  private timer: Timer | undefined = undefined;
  private time = Infinity;

  /** `ring` is given the time, which a clock's rounding may not quite have reached. */
  constructor(
    private readonly clock: Clock,
    private readonly routine: boolean,
    private readonly ring: (now: number) => void,
  ) {}

  ringBy(time = Infinity): void {
    const { clock } = this;
    if (time >= this.time) return;
    this.timer?.cancel();
    this.time = time;
    const ring = (): void => {
      this.time = Infinity;
      this.ring(Math.max(time, clock.now()));
    };
    this.timer = clock.after(Math.max(0, time - clock.now()), ring, this.routine);
  }

  /** It rings no more until it is told a time again, or with `forGood` at all. */
  cancel(forGood = false): void {
    this.timer?.cancel();
    this.time = forGood ? -Infinity : Infinity;
  }
}
