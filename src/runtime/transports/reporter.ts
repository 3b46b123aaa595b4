import type { Clock } from "../clock.js";

const REPEAT_AFTER = 60_000;

/** Tells an operator of a transport's trouble. Most of it recurs with every attempt, so each kind is told once a minute. */
export class Reporter {
  private readonly reportedAt = new Map<string, number>();

  constructor(
    private readonly agent: string,
    private readonly clock: Clock,
    private readonly onError: (error: Error) => unknown = ({ message }) => console.error(`psc-lang: ${message}`),
  ) {}

  /** `problem` follows the agent's name, and is the same for all trouble of a kind. */
  report(problem: string, detail: string, cause?: unknown): void {
    const now = this.clock.now();
    if (now - (this.reportedAt.get(problem) ?? -Infinity) < REPEAT_AFTER) return;
    this.reportedAt.set(problem, now);
    const message = `the agent ${JSON.stringify(this.agent)} ${problem}: ${detail}`;
    // Later, so that nothing that the listener does or throws lands inside the transport.
    Promise.resolve(new Error(message, cause instanceof Error ? { cause } : {}))
      .then(this.onError)
      .catch((error: unknown) => console.error(`The onError of ${this.agent} threw.`, error));
  }
}
