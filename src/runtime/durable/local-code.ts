// Which of the user's functions only work on `data`. A commit between two such calls would protect nothing.
import type { Callback } from "../host/role.js";

/** A function is trusted only after so many calls. */
const PROOF = 16;

export class LocalCode {
  private readonly calls = new WeakMap<Callback, number>();

  /** It has never returned a promise or read its idempotency key, as code with a side effect does. */
  has(callback: Callback): boolean {
    return (this.calls.get(callback) ?? 0) >= PROOF;
  }

  note(callback: Callback, local: boolean): void {
    const calls = this.calls.get(callback) ?? 0;
    if (!local || calls < PROOF) this.calls.set(callback, local ? calls + 1 : -Infinity);
  }
}
