export interface Timer {
  cancel(): void;
}

/** Time, in milliseconds. All that the runtime knows of it comes through here, so that it can be virtual. */
export interface Clock {
  now(): number;
  /**
   * Runs `task` once, no sooner than `delay` from now; any finite delay works.
   * `routine` marks housekeeping that recurs for as long as something is open, which a virtual clock need not rush to.
   */
  after(delay: number, task: () => void, routine?: boolean): Timer;
  /** Runs `task` at the same instant, after the input at hand and the promises that it settles. */
  soon(task: () => void): void;
  /** The date, in milliseconds since 1970, at which `now` was 0. Only a clock that does not keep real time needs it. */
  readonly origin?: number;
  /** User code is pending, perhaps on real I/O, until the result is called. Only a clock that could outrun it has this. */
  readonly hold?: (() => () => void) | undefined;
}
