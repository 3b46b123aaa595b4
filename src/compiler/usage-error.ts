/** A request that cannot be carried out, through no fault of a specification. Its message is all that a user needs. */
export class UsageError extends Error {
  override readonly name = "UsageError";
}
