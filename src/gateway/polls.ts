/** The requests that wait for one thing to change. */
export class Polls {
  private readonly waiting = new Set<() => void>();

  get isEmpty(): boolean {
    return this.waiting.size === 0;
  }

  /** Resolves once a `wake` finds it ready, the time is over, or the signal aborts. */
  until(isReady: () => boolean, milliseconds: number, signal: AbortSignal): Promise<void> {
    if (isReady() || milliseconds === 0 || signal.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const check = (): void => void (isReady() && end());
      const end = (): void => {
        clearTimeout(timer);
        signal.removeEventListener("abort", end);
        this.waiting.delete(check);
        resolve();
      };
      const timer = setTimeout(end, milliseconds);
      signal.addEventListener("abort", end);
      this.waiting.add(check);
    });
  }

  wake(): void {
    for (const check of this.waiting) check();
  }
}
