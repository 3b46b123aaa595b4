// Keeps a long verification within its time, and tells how far it has come.

/** A limit was passed. The message completes "Stopped, because …". */
export class Exhausted extends Error {
  constructor(
    message: string,
    readonly help: string,
  ) {
    super(message);
  }
}

export interface WatchOptions {
  /** In seconds. By default there is none. */
  readonly timeout?: number | undefined;
  /** Called a few times a second during a long run. */
  readonly onProgress?: ((status: string) => void) | undefined;
}

const PROGRESS_INTERVAL = 250;

export class Watch {
  /** What is being done. */
  stage = "";
  private readonly started = performance.now();
  private reported = this.started;

  constructor(private readonly options: WatchOptions = {}) {}

  pulse(size: string): void {
    const { timeout, onProgress } = this.options;
    const now = performance.now();
    if (timeout !== undefined && now - this.started > timeout * 1000)
      throw new Exhausted(
        `the time limit of ${timeout} s was reached`,
        "Raise `--timeout`, or make the model smaller.",
      );
    if (now - this.reported < PROGRESS_INTERVAL) return;
    this.reported = now;
    onProgress?.(`${this.stage}: ${size}, ${Math.round((now - this.started) / 1000)} s`);
  }
}
