import type { Clock, Timer } from "../clock.js";
import { type HostTimer, keepAlive, nextTurn } from "./host.js";
import { TimerQueue } from "./timer-queue.js";

/** The longest real wait for a routine timer. */
const PAUSE = 25;
/** For how many pauses `stir` keeps the process alive. */
const STIRRED_PAUSES = 40;
const MAX_BURST = 128;

/**
 * Time that jumps to the next timer once promises have settled. While all timers are routine it pauses before each,
 * unless told to `rush`, and lets the process exit. If `patient`, it keeps to real time while it is held.
 */
export class VirtualClock implements Clock {
  readonly hold: Clock["hold"];
  private readonly rush: boolean;
  private readonly timers = new TimerQueue();
  private time = 0;
  /** Steps asked of the host that have not run yet. */
  private steps = 0;
  private burst = 1;
  private pause: HostTimer | undefined;
  private stirred = 0;
  private holds = 0;
  /** While held: the real time up to which `time` has followed. */
  private followed = 0;

  constructor(rush: boolean, patient = false) {
    this.rush = rush;
    this.hold = patient ? () => this.beginHold() : undefined;
  }

  now(): number {
    if (this.holds > 0) this.follow();
    return this.time;
  }

  after(delay: number, task: () => void, routine = false): Timer {
    const timer = this.timers.add(this.now() + Math.max(0, delay), task, routine);
    if (this.steps === 0) this.request(1);
    return timer;
  }

  soon(task: () => void): void {
    this.after(0, task);
  }

  /** Something has broken that only routine timers may notice, so the process should stay for some of them. */
  stir(): void {
    this.stirred = STIRRED_PAUSES;
    keepAlive(this.pause, true);
  }

  private beginHold(): () => void {
    if (this.holds++ === 0) this.followed = performance.now();
    let held = true;
    return () => {
      if (!held) return;
      held = false;
      if (--this.holds === 0 && this.steps === 0) this.request(1);
    };
  }

  /** Adds the whole milliseconds that have really passed, but never goes past a timer. */
  private follow(): void {
    const passed = Math.floor(performance.now() - this.followed);
    this.followed += passed;
    this.time = Math.min(this.time + passed, this.timers.first?.at ?? Infinity);
  }

  /** Promises settle between the turns of one burst too, and a burst costs one round of the event loop. */
  private request(steps: number): void {
    clearTimeout(this.pause);
    this.pause = undefined;
    this.steps = this.burst = steps;
    for (let i = 0; i < steps; i++) nextTurn(this.step);
  }

  private readonly step = (): void => {
    const { timers } = this;
    const next = timers.first;
    const eager = timers.pressing > 0 || this.rush;
    const due = next !== undefined && (next.at <= this.now() || (eager && this.holds === 0));
    if (--this.steps === 0) {
      if (due) this.request(Math.min(2 * this.burst, MAX_BURST));
      else if (next) {
        this.pause = setTimeout(this.resume, Math.min(next.at - this.time, PAUSE));
        keepAlive(this.pause, this.stirred > 0 || timers.pressing > 0);
      }
    }
    if (!due) return;
    this.time = next.at;
    next.cancel();
    next.task();
  };

  private readonly resume = (): void => {
    if (this.stirred > 0) this.stirred--;
    if (this.holds === 0) this.time = this.timers.first?.at ?? this.time;
    this.request(1);
  };
}
