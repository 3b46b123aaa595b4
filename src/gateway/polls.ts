import type { Duplex } from "node:stream";

export interface Wait {
  readonly milliseconds: number;
  /** The request's connection. */
  readonly client: Duplex;
}

/** The requests that wait for one thing to change. */
export class Polls {
  private readonly waiting = new Set<() => void>();

  get isEmpty(): boolean {
    return this.waiting.size === 0;
  }

  /** Resolves once a `wake` finds it ready, the time is over, or the client has gone. */
  until(isReady: () => boolean, { milliseconds, client }: Wait): Promise<void> {
    if (client.destroyed) return Promise.resolve();
    return new Promise((resolve) => {
      const check = (): void => {
        if (isReady()) end();
      };
      const end = (): void => {
        clearTimeout(timer);
        client.off("close", end);
        this.waiting.delete(check);
        resolve();
      };
      const timer = setTimeout(end, milliseconds);
      client.on("close", end);
      this.waiting.add(check);
    });
  }

  wake(): void {
    for (const check of this.waiting) check();
  }
}
