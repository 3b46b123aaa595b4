// How deep a group's knowledge of a message is: one level for each round that every member is known to have completed.

/** What this agent may claim that a message's group knows of it. */
export interface Knowledge {
  /** It knows that everyone knows that everyone knows … the message, with "everyone knows" this many times. It only grows. */
  readonly depth: number;
  /** Gives true once `depth` is at least this, and false once it never can be. */
  reached(depth: number): Promise<boolean>;
}

interface Waiter {
  readonly target: number;
  readonly resolve: (reached: boolean) => void;
}

/** A series of packages to one group, each sent only after all had acknowledged the one before. */
export class Rounds {
  private completed = 0;
  /** What `completed` can still come to. */
  private limit = Infinity;
  private waiters: Waiter[] | undefined = undefined;
  /** The series that this one has run into, and how far that one's count is ahead. */
  private successor: Rounds | undefined = undefined;
  private lead = 0;

  /** `born` orders series, so that the older survives a merge and no chain of successors outgrows the window. */
  constructor(private readonly born = 0) {}

  /** The knowledge of a package that begins the next round. */
  begin(): Knowledge {
    return new Depth(this, this.completed);
  }

  complete(): void {
    this.completed++;
    this.wake();
  }

  /** No round follows, but for the one `underWay`. */
  close(underWay = false): void {
    this.limit = Math.min(this.limit, this.completed + Number(underWay));
    this.wake();
  }

  /** Joins two series that are between rounds, and will both go on with the same package. */
  merge(other: Rounds): Rounds {
    if (other.born < this.born) return other.merge(this);
    other.successor = this;
    other.lead = this.completed - other.completed;
    for (const waiter of other.waiters ?? []) this.await(waiter.target + other.lead, waiter.resolve);
    other.waiters = undefined;
    return this;
  }

  get isAwaited(): boolean {
    return this.waiters !== undefined;
  }

  get count(): number {
    return this.successor ? this.successor.count - this.lead : this.completed;
  }

  await(target: number, resolve: (reached: boolean) => void): void {
    if (this.successor) this.successor.await(target + this.lead, resolve);
    else if (this.decides(target)) resolve(target <= this.completed);
    else (this.waiters ??= []).push({ target, resolve });
  }

  private decides(target: number): boolean {
    return target <= this.completed || target > this.limit;
  }

  private wake(): void {
    const { waiters } = this;
    if (!waiters) return;
    this.waiters = undefined;
    for (const { target, resolve } of waiters) this.await(target, resolve);
  }
}

class Depth implements Knowledge {
  readonly #rounds: Rounds;
  readonly #start: number;

  constructor(rounds: Rounds, start: number) {
    this.#rounds = rounds;
    this.#start = start;
  }

  get depth(): number {
    return this.#rounds.count - this.#start;
  }

  reached(depth: number): Promise<boolean> {
    return new Promise((resolve) => {
      if (!Number.isInteger(depth) || depth < 0)
        throw new RangeError(`a depth must be a whole number from 0, but is ${depth}`);
      this.#rounds.await(this.#start + depth, resolve);
    });
  }
}
