// One process of an agent that may crash. Once it has ended, nothing that the agent does has any effect.
import type { Clock, Timer } from "../clock.js";
import type { Socket } from "../link/socket.js";

/** Any date will do, but a replay needs the same. */
const ORIGIN = Date.UTC(2030, 0);

export class Life {
  readonly socket: Socket;
  isOver = false;
  private readonly timers = new Set<Timer>();

  constructor(private readonly given: Socket) {
    const clock: Clock = {
      origin: ORIGIN,
      now: () => given.clock.now(),
      after: (delay, task, routine) => this.after(delay, task, routine),
      soon: (task) => void this.after(0, task),
    };
    this.socket = { ...given, clock };
  }

  /** Peers are told nothing. */
  end(): void {
    this.isOver = true;
    for (const timer of this.timers) timer.cancel();
    void this.given.close();
  }

  private after(delay: number, task: () => void, routine?: boolean): Timer {
    if (this.isOver) return { cancel() {} };
    const { timers } = this;
    const timer = this.given.clock.after(delay, () => (timers.delete(timer), task()), routine);
    timers.add(timer);
    return { cancel: () => (timers.delete(timer), timer.cancel()) };
  }
}
