// What goes wrong between an agent and NATS, in words for its operator.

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

export const PROBLEMS = {
  duplicate: "shares its name with another live agent on NATS",
  server: "got an error from NATS",
  subscribe: "hears nothing until NATS lets it subscribe",
  publish: "cannot publish to NATS",
  closed: "has stopped trying to reach NATS",
};

export type Problem = keyof typeof PROBLEMS;
