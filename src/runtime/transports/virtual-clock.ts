import type { Clock, Timer } from "../clock.js";
import { type HostTimer, keepAlive, nextTurn } from "./host.js";
import { checkDelay } from "../quantities.js";
import { type QueuedTimer, TimerQueue } from "./timer-queue.js";

/** The longest real wait for a routine timer. */
const PAUSE = 25;
/** For how many pauses `stir` keeps the process alive. */
const STIRRED_PAUSES = 40;
const MAX_BURST = 128;

/** A delay that a stepped clock does not wait for. It is some 140,000 years. */
export const FOR_EVER = 2 ** 52;

/**
 * `free` pauses before each timer while all are routine, and lets the process exit. `rush` never pauses. `stepped`
 * moves only in `run`.
 */
export type Pace = "free" | "rush" | "stepped";

/** Time that jumps to the next timer once promises have settled. If `patient`, it keeps to real time while it is held. */
export class VirtualClock implements Clock {
  readonly hold: Clock["hold"];
  readonly origin = Date.now();
  private readonly pace: Pace;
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
  private readonly waits: (() => Promise<void>)[] = [];

  constructor(pace: Pace, patient = false) {
    this.pace = pace;
    this.hold = patient ? () => this.beginHold() : undefined;
  }

  /** Only housekeeping is left. */
  get calm(): boolean {
    return this.timers.pressing === 0;
  }

  now(): number {
    if (this.holds > 0) this.follow();
    return this.time;
  }

  after(delay: number, task: () => void, routine = false): Timer {
    checkDelay("delay", delay);
    const stepped = this.pace === "stepped";
    // Part of such a delay may have passed by the time that its timer is set.
    const endless = stepped && delay > FOR_EVER / 2;
    const timer = this.timers.add(this.now() + Math.max(0, delay), task, routine || endless);
    if (this.steps === 0 && !stepped) this.request(1);
    return timer;
  }

  soon(task: () => void): void {
    this.after(0, task);
  }

  /** Runs the timers of a stepped clock until `done`, or else until the time is `limit`. */
  async run(limit: number, done: () => boolean = () => false): Promise<void> {
    for (;;) {
      await new Promise<void>((resolve) => nextTurn(resolve));
      const wait = this.waits.shift();
      if (wait) {
        await wait();
        continue;
      }
      if (done()) return;
      const next = this.timers.first;
      if (!next || next.at > limit) return void (this.time = limit);
      this.fire(next);
    }
  }

  /** `run` calls `wait` before the next timer, and time stands still until it is over. Waits take turns, in order. */
  standStill(wait: () => Promise<void>): void {
    this.waits.push(wait);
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
    const eager = timers.pressing > 0 || this.pace === "rush";
    const due = next !== undefined && (next.at <= this.now() || (eager && this.holds === 0));
    if (--this.steps === 0) {
      if (due) this.request(Math.min(2 * this.burst, MAX_BURST));
      else if (next) {
        this.pause = setTimeout(this.resume, Math.min(next.at - this.time, PAUSE));
        keepAlive(this.pause, this.stirred > 0 || timers.pressing > 0);
      }
    }
    if (due) this.fire(next);
  };

  private fire(timer: QueuedTimer): void {
    this.time = timer.at;
    timer.cancel();
    timer.task();
  }

  private readonly resume = (): void => {
    if (this.stirred > 0) this.stirred--;
    if (this.holds === 0) this.time = this.timers.first?.at ?? this.time;
    this.request(1);
  };
}
