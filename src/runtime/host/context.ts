// The `conversation` that handlers and observers are given.
import { textOf } from "../abandonment.js";
import type { Conversation } from "./handlers.js";

export class ConversationContext implements Conversation {
  declare readonly signal: AbortSignal;
  readonly abort: (reason?: string) => void;
  #controller: AbortController | undefined;
  #error: Error | undefined;

  /** An own property, so that `{ ...conversation }` has it. The signal is made only if it is read. */
  static readonly #signal = {
    enumerable: true,
    get(this: ConversationContext): AbortSignal {
      if (!this.#controller && this.#error) return AbortSignal.abort(this.#error);
      return (this.#controller ??= new AbortController()).signal;
    },
  };

  constructor(
    readonly id: string,
    readonly self: string,
    owner: { abort(detail: string): void },
  ) {
    this.abort = (reason = "") => owner.abort(textOf(reason));
    Object.defineProperty(this, "signal", ConversationContext.#signal);
  }

  static abandon(context: ConversationContext, error: Error): void {
    const controller = context.#controller;
    context.#error = error;
    // Listeners are user code, which must not run in the middle of a step.
    if (controller) queueMicrotask(() => controller.abort(error));
  }
}
