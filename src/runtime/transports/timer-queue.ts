import type { Timer } from "../clock.js";

export class QueuedTimer implements Timer {
  /** Its place in the heap, or -1 once it has left. */
  index = -1;
  readonly at: number;
  readonly order: number;
  readonly task: () => void;
  readonly routine: boolean;
  private readonly queue: TimerQueue;

  constructor(queue: TimerQueue, at: number, order: number, task: () => void, routine: boolean) {
    this.queue = queue;
    this.at = at;
    this.order = order;
    this.task = task;
    this.routine = routine;
  }

  cancel(): void {
    this.queue.remove(this);
  }
}

function before(a: QueuedTimer, b: QueuedTimer): boolean {
  return a.at < b.at || (a.at === b.at && a.order < b.order);
}

/** Timers by their time, and those of one time in the order of their making: a binary heap. */
export class TimerQueue {
  /** How many are not routine. */
  pressing = 0;
  private readonly heap: QueuedTimer[] = [];
  private made = 0;
  private readonly onCalm: (() => void) | undefined;

  /** `onCalm` is called when a timer leaves and no pressing one remains. */
  constructor(onCalm?: () => void) {
    this.onCalm = onCalm;
  }

  get first(): QueuedTimer | undefined {
    return this.heap[0];
  }

  add(at: number, task: () => void, routine: boolean): QueuedTimer {
    const timer = new QueuedTimer(this, at, this.made++, task, routine);
    if (!routine) this.pressing++;
    this.place(timer, this.heap.length);
    return timer;
  }

  remove(timer: QueuedTimer): void {
    if (timer.index < 0) return;
    const last = this.heap.pop();
    if (last && last !== timer) this.place(last, timer.index);
    timer.index = -1;
    if (!timer.routine) this.pressing--;
    if (this.pressing === 0) this.onCalm?.();
  }

  /** Moves the hole at `index` up or down until `timer` belongs in it. */
  private place(timer: QueuedTimer, index: number): void {
    const { heap } = this;
    for (let parent; index > 0 && (parent = heap[(index - 1) >> 1]) && before(timer, parent);)
      index = this.put(parent, index);
    for (let child; 2 * index + 1 < heap.length && (child = heap[2 * index + 1]);) {
      const right = heap[2 * index + 2];
      if (right && before(right, child)) child = right;
      if (!before(child, timer)) break;
      index = this.put(child, index);
    }
    this.put(timer, index);
  }

  /** Returns where the timer was. */
  private put(timer: QueuedTimer, index: number): number {
    const was = timer.index;
    this.heap[index] = timer;
    timer.index = index;
    return was;
  }
}
