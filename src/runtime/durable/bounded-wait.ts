import type { Clock } from "../clock.js";

/** Waits, but only so long, for a condition that is worth testing only after something has happened. */
export class BoundedWait {
  private test: (() => void) | undefined = undefined;

  constructor(private readonly clock: Clock) {}

  until(holds: () => boolean, limit: number): Promise<void> {
    const { clock } = this;
    return new Promise((resolve) => {
      const done = (): void => {
        this.test = undefined;
        timer.cancel();
        resolve();
      };
      const timer = clock.after(limit, done);
      const test = (): void => {
        if (holds()) done();
        else this.test = test;
      };
      clock.soon(test);
    });
  }

  progressed(): void {
    if (this.test) this.clock.soon(this.test);
    this.test = undefined;
  }
}
