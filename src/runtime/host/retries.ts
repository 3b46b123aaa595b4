// The calls of one conversation's user code that have thrown: when each is tried again, and which are parked.
import { textOf, type AbandonedError } from "../abandonment.js";
import type { Clock, Timer } from "../clock.js";
import { checkDuration, checkNumber } from "../quantities.js";
import type { Agenda } from "./agenda.js";
import type { Saver } from "./supervisor.js";

export interface RetryPolicy {
  /** Calls in all, the first included. By default 6. */
  readonly attempts: number;
  /** Milliseconds before the second. Each further wait is twice as long. By default 250. */
  readonly delay: number;
  /** The longest wait. By default 60,000. */
  readonly maxDelay: number;
}

/** A handler, observer or hook that throws is called again. With a store, it is parked when no attempt is left. */
export type Retry = boolean | Partial<RetryPolicy>;

export function policyOf(retry: Retry | undefined): RetryPolicy | undefined {
  if (retry === undefined || retry === false) return undefined;
  if (retry !== true && (typeof retry !== "object" || !retry))
    throw new TypeError("retry must be true, false or { attempts, delay, maxDelay }");
  const { attempts = 6, delay = 250, maxDelay = 60_000, ...others } = retry === true ? {} : retry;
  const [stray] = Object.keys(others);
  if (stray !== undefined) throw new TypeError(`retry has no option ${stray}; it has attempts, delay and maxDelay`);
  const isCount = (count: number): boolean => count === Infinity || (Number.isInteger(count) && count > 0);
  checkNumber("retry.attempts", attempts, "a whole number from 1", isCount);
  checkDuration("retry.delay", delay);
  checkDuration("retry.maxDelay", maxDelay);
  return { attempts, delay, maxDelay };
}

export function delayAfter(attempt: number, { delay, maxDelay }: RetryPolicy): number {
  return Math.min(delay * 2 ** Math.min(attempt - 1, 64), maxDelay);
}

export interface ParkedCall {
  readonly call: string;
  /** The message of what it threw last. */
  readonly detail: string;
}

interface Failed {
  attempts: number;
  timer: Timer | undefined;
  /** Set while it is parked. */
  detail: string | undefined;
  again: (() => void) | undefined;
}

interface RetryOwner {
  readonly clock: Clock;
  readonly agenda: Agenda;
  readonly saver: Saver | undefined;
  readonly error: AbandonedError | undefined;
}

export class Retries {
  /** What the last call to be parked has thrown, if that was in this process. */
  thrown: unknown = undefined;
  private readonly failed = new Map<string, Failed>();

  constructor(
    private readonly owner: RetryOwner,
    parked: readonly ParkedCall[],
  ) {
    for (const { call, detail } of parked)
      this.failed.set(call, { attempts: 0, timer: undefined, detail, again: undefined });
  }

  get parked(): ParkedCall[] {
    return [...this.failed].flatMap(([call, { detail }]) => (detail === undefined ? [] : { call, detail }));
  }

  get isBackingOff(): boolean {
    return [...this.failed.values()].some(({ timer }) => timer);
  }

  /** Says whether the call will be made `again`. Only a store can park it, and only in a conversation that can go on. */
  add(call: string, policy: RetryPolicy, error: unknown, again: () => void): boolean {
    const { clock, agenda, saver } = this.owner;
    const failed = this.failed.get(call) ?? { attempts: 0, timer: undefined, detail: undefined, again };
    this.failed.set(call, failed);
    failed.again = again;
    if (++failed.attempts < policy.attempts) {
      failed.timer = clock.after(delayAfter(failed.attempts, policy), () => {
        failed.timer = undefined;
        again();
        agenda.flush();
      });
    } else if (saver && !this.owner.error) {
      failed.detail = textOf(error).slice(0, 1000).toWellFormed();
      this.thrown = error;
      saver.changed();
    } else return !this.failed.delete(call);
    return true;
  }

  /** If it is, `again` is how it will be made. */
  isParked(call: string, again?: () => void): boolean {
    const failed = this.failed.get(call);
    if (failed?.detail === undefined) return false;
    failed.again = again ?? failed.again;
    return true;
  }

  /** The call has returned, or is no longer wanted. */
  delete(call: string): void {
    this.failed.get(call)?.timer?.cancel();
    this.failed.delete(call);
  }

  /** Gives each parked call all its attempts once more. */
  unpark(): void {
    for (const { call } of this.parked) {
      const again = this.failed.get(call)?.again;
      this.failed.delete(call);
      again?.();
    }
  }

  stop(): void {
    for (const { timer } of this.failed.values()) timer?.cancel();
  }
}
