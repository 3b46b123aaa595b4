/** A value that is not of its declared type, or is too large to send. */
export class PayloadError extends Error {
  override readonly name = "PayloadError";
}
