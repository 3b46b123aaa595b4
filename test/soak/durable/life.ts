// One process of an agent. Once it is killed, none of its timers fires and none of its datagrams leaves.
import type { Clock } from "../../../src/runtime/clock.js";
import type { Socket } from "../../../src/runtime/link/socket.js";
import type { Point, Stop } from "./plan.js";

/** Any fixed date, so that a seed replays. */
const ORIGIN = 1_800_000_000_000;

export class Life {
  alive = true;
  /** How many timers are set. */
  timers = 0;
  /** The runtime's clock. */
  readonly clock: Clock;
  /** The application's, whose timers are not counted. */
  readonly ownClock: Clock;
  private count = 0;

  constructor(
    readonly agent: string,
    readonly number: number,
    clock: Clock,
    private readonly stop: Stop | undefined,
    private readonly onStop: (stop: Stop) => void,
  ) {
    const clockOf = (weight: number): Clock => {
      const after: Clock["after"] = (delay, task, routine) => {
        let set = weight;
        const unset = () => void ((this.timers -= set), (set = 0));
        const timer = clock.after(delay, () => (unset(), this.alive && task()), routine);
        this.timers += set;
        return { cancel: () => (unset(), timer.cancel()) };
      };
      return { origin: ORIGIN, now: () => clock.now(), after, soon: (task) => void after(0, task) };
    };
    this.clock = clockOf(1);
    this.ownClock = clockOf(0);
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
