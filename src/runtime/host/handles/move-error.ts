/** Why a move that was sent through a handle has not happened, and never will. */
export class MoveError extends Error {
  override readonly name = "MoveError";

  constructor(
    readonly move: string,
    /** `ambiguous`: it is open in several places. `lost`: another event came first. */
    readonly reason: "not-open" | "ambiguous" | "lost" | "ended",
    detail: string,
    cause?: Error,
    mayHaveArrived = false,
  ) {
    super(`${move} ${mayHaveArrived ? "may or may not have arrived" : "was not sent"}: ${detail}.`, cause && { cause });
  }
}

/** `error` is why the conversation was abandoned, if it was. `wasChosen`: the move may have been on its way. */
export function endedBefore(move: string, error: Error | undefined, wasChosen = false): MoveError {
  return new MoveError(move, "ended", `the conversation ${error ? "was abandoned" : "has ended"}`, error, wasChosen);
}
