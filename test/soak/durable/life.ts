// One process of an agent. Once it is killed, none of its timers fires and none of its datagrams leaves.
import type { Clock, Timer } from "../../../src/runtime/clock.js";
import type { Socket } from "../../../src/runtime/link/socket.js";
import type { Point, Stop } from "./plan.js";

/** Any fixed date, so that a seed replays. */
const ORIGIN = 1_800_000_000_000;

class MortalClock implements Clock {
  readonly origin = ORIGIN;
  /** Those that are set. */
  readonly timers = new Set<Timer>();

  constructor(
    private readonly clock: Clock,
    private readonly life: Life,
  ) {}

  now(): number {
    return this.clock.now();
  }

  after(delay: number, task: () => void, routine?: boolean): Timer {
    const timer = this.clock.after(delay, () => this.timers.delete(timer) && this.life.alive && task(), routine);
    this.timers.add(timer);
    return new Cancellation(timer, this.timers);
  }

  soon(task: () => void): void {
    this.after(0, task);
  }
}

class Cancellation implements Timer {
  constructor(
    private readonly timer: Timer,
    private readonly timers: Set<Timer>,
  ) {}

  cancel(): void {
    this.timers.delete(this.timer);
    this.timer.cancel();
  }
}

export class Life {
  alive = true;
  /** The runtime's clock. */
  readonly clock: MortalClock;
  /** The application's. */
  readonly ownClock: Clock;
  private count = 0;

  constructor(
    readonly agent: string,
    readonly number: number,
    clock: Clock,
    private readonly stop: Stop | undefined,
    private readonly onStop: (stop: Stop) => void,
  ) {
    this.clock = new MortalClock(clock, this);
    this.ownClock = new MortalClock(clock, this);
    if (stop?.point === "time") this.ownClock.after(stop.count, () => onStop(stop));
  }

  /** It passes a point at which it may be stopped. Says whether it lives on. */
  pass(point: Point): boolean {
    if (this.alive && point === this.stop?.point && ++this.count === this.stop.count) this.onStop(this.stop);
    return this.alive;
  }

  sleep(time: number): Promise<void> {
    return new Promise((resolve) => this.ownClock.after(time, resolve));
  }

  confine(socket: Socket): Socket {
    return {
      ...socket,
      clock: this.clock,
      send: (datagram, to) => {
        if (this.alive) socket.send(datagram, to);
        this.pass("sent");
      },
      listen: (receive) =>
        socket.listen((datagram, from) => {
          if (this.alive) receive(datagram, from);
          this.pass("received");
        }),
    };
  }
}
