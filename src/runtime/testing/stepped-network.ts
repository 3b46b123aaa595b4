// A network whose virtual time moves only when it is told to, and stands still while user code waits for real I/O.
import type { Clock, Timer } from "../clock.js";
import type { Socket } from "../link/socket.js";
import { seeded } from "../random.js";
import { Faults, type FaultOptions } from "../transports/faults.js";
import { nextTurn } from "../transports/host.js";
import { TimerQueue } from "../transports/timer-queue.js";
import type { Receive } from "../transports/transport.js";
import { NEVER } from "./troupe.js";

const turn = (): Promise<void> => new Promise((resolve) => nextTurn(resolve));

export class SteppedClock implements Clock {
  private readonly timers = new TimerQueue();
  private readonly held: (() => Promise<void>)[] = [];
  private time = 0;

  /** `patience` is how many real milliseconds time stands still for one promise. */
  constructor(private readonly patience: number) {}

  /** Only housekeeping is left. */
  get calm(): boolean {
    return this.timers.pressing === 0;
  }

  now(): number {
    return this.time;
  }

  after(delay: number, task: () => void, routine = false): Timer {
    return this.timers.add(this.time + Math.max(0, delay), task, routine || delay >= NEVER);
  }

  soon(task: () => void): void {
    this.after(0, task);
  }

  /** Results are handed on in the order of the calls, so that a run does not depend on which I/O is faster. */
  waitFor(promise: PromiseLike<unknown>): Promise<unknown> {
    const settled = Promise.allSettled([promise]);
    return new Promise((resolve) => {
      this.held.push(async () => {
        let timer: ReturnType<typeof setTimeout> | undefined;
        await Promise.race([settled, new Promise((expire) => (timer = setTimeout(expire, this.patience)))]);
        clearTimeout(timer);
        resolve(promise);
      });
    });
  }

  /** Runs timers until `done`, or else until the time is `limit`. */
  async run(limit: number, done: () => boolean = () => false): Promise<void> {
    for (;;) {
      await turn();
      const held = this.held.shift();
      if (held) {
        await held();
        continue;
      }
      if (done()) return;
      const next = this.timers.first;
      if (!next || next.at > limit) return void (this.time = limit);
      this.time = next.at;
      next.cancel();
      next.task();
    }
  }
}

/** Gives the function that opens an agent's socket. */
export function steppedNetwork(clock: Clock, latency: number, options: FaultOptions): (name: string) => Socket {
  const faults = new Faults(options);
  const random = seeded((options.seed ?? 1) + 0.5);
  const ports = new Map<string, Receive>();
  return (name) => ({
    address: name,
    clock,
    random: (bytes) => bytes.set(bytes.map(() => random() * 256)),
    resolve: (peer) => peer,
    send: (bytes, to) =>
      faults.afflict(new Uint8Array(bytes), latency, (datagram, delay) => {
        clock.after(latency + delay, () => ports.get(to)?.(datagram, name));
      }),
    listen: (receive) => void ports.set(name, receive),
    close: async () => void ports.delete(name),
  });
}
