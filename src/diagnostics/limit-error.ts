import type { Diagnostic } from "./diagnostic.js";
import type { Span } from "./source.js";

/** Stops a stage that has passed a stated limit. Whoever runs the stage reports the diagnostic. */
export class LimitError extends Error {
  readonly diagnostic: Diagnostic;

  constructor(span: Span, message: string, help: string) {
    super(message);
    this.diagnostic = { code: "limit", span, message, help };
  }
}
