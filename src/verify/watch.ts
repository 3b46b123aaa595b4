// Keeps a long verification within its time, and tells how far it has come.

/** A limit was passed. The message follows "Stopped while …:". */
export class Exhausted extends Error {
  constructor(
    message: string,
    readonly help: string,
  ) {
    super(message);
  }
}

/** Throws whatever is no limit. A RangeError is the platform's own, on the stack or on an allocation. */
export function asExhausted(error: unknown): Exhausted {
  if (error instanceof RangeError) return new Exhausted("the stack or the memory ran out", "Make the model smaller.");
  if (error instanceof Exhausted) return error;
  throw error;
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

  pulse(count: number, noun: "states" | "nodes"): void {
    const { timeout, onProgress } = this.options;
    const now = performance.now();
    if (timeout !== undefined && now - this.started > timeout * 1000)
      throw new Exhausted(
        `the time limit of ${timeout} s was reached`,
        "Raise `--timeout`, or make the model smaller.",
      );
    if (now - this.reported < PROGRESS_INTERVAL) return;
    this.reported = now;
    onProgress?.(`${this.stage}: ${count.toLocaleString("en")} ${noun}, ${Math.round((now - this.started) / 1000)} s`);
  }
}
