// What goes wrong between an agent and NATS, in words for its operator.
import type { Clock } from "../clock.js";

export function reason(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error.name === "TimeoutError") return "no NATS server answered in time";
  if (error.name === "AuthorizationError") return "the server wants other credentials";
  if (error.name === "UserAuthenticationExpiredError") return "the credentials have expired";
  if ("code" in error && error.code === "ENOTFOUND") return "there is no such host";
  // A page is not told why a WebSocket has failed.
  if (error.name === "ConnectionError" && !error.message) return "the WebSocket failed; the browser's console says why";
  return error.message === "connection refused" ? "no server is listening there" : error.message;
}

const PROBLEMS = {
  duplicate: "shares its name with another live agent on NATS",
  server: "got an error from NATS",
  subscribe: "hears nothing until NATS lets it subscribe",
  publish: "cannot publish to NATS",
  closed: "has stopped trying to reach NATS",
};

export type Problem = keyof typeof PROBLEMS;

const REPEAT_AFTER = 60_000;

/** Most problems recur with every attempt, so each kind is reported at most once a minute. */
export class Reporter {
  private readonly reportedAt = new Map<Problem, number>();

  constructor(
    private readonly agent: string,
    private readonly clock: Clock,
    private readonly onError: (error: Error) => unknown = ({ message }) => console.error(`psc-lang: ${message}`),
  ) {}

  report(problem: Problem, cause: unknown): void {
    const now = this.clock.now();
    if (now - (this.reportedAt.get(problem) ?? -Infinity) < REPEAT_AFTER) return;
    this.reportedAt.set(problem, now);
    const message = `the agent ${JSON.stringify(this.agent)} ${PROBLEMS[problem]}: ${reason(cause)}`;
    // Later, so that nothing that the listener does or throws lands inside the client.
    Promise.resolve(new Error(message, cause instanceof Error ? { cause } : {}))
      .then(this.onError)
      .catch((error: unknown) => console.error(`The onError of ${this.agent} threw.`, error));
  }
}
