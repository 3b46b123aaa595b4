import type { Diagnostic } from "./diagnostic.js";

/** Stops a stage that has passed a stated limit. Whoever runs the stage reports the diagnostic. */
export class LimitError extends Error {
  constructor(readonly diagnostic: Diagnostic) {
    super(diagnostic.message);
  }
}
