import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { Module } from "../projection/position.js";

/** A finding about what one role can see. It is worded only if it is reported, since its runs take a search. */
export interface Fault {
  readonly module: Module;
  /** Faults that share any of these have one cause. */
  readonly causes: readonly unknown[];
  /** It is passed over if the module is at fault already, although its rule does not yield. */
  readonly yields?: boolean;
  word(): Diagnostic;
}
