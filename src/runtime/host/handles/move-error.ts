/** Why a move that was sent through a handle has not happened, and never will. */
export class MoveError extends Error {
  override readonly name = "MoveError";

  constructor(
    readonly move: string,
    /** `ambiguous`: it is open in several dialogues. `lost`: another event came first. */
    readonly reason: "not-open" | "ambiguous" | "lost" | "ended",
    detail: string,
    cause?: Error,
  ) {
    super(`${move} was not sent: ${detail}.`, cause && { cause });
  }
}

/** `error` is why the conversation was abandoned, if it was. */
export function endedBefore(move: string, error: Error | undefined): MoveError {
  return new MoveError(move, "ended", `the conversation ${error ? "was abandoned" : "has ended"}`, error);
}
