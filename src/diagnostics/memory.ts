// V8 ends the process with a native stack trace when its heap is full, so long work stops a little before that.
import { LimitError } from "./limit-error.js";
import type { Span } from "./source.js";

const FULL = 0.85;
const EVERY = 8192;
let calls = 0;

export const moreMemory = "Split it, or give Node more, as with NODE_OPTIONS=--max-old-space-size=8192.";

/** Cheap enough for an inner loop, as it looks only now and then. */
export function isMemoryLow(): boolean {
  if (++calls % EVERY !== 0) return false;
  const { used_heap_size: used, heap_size_limit: limit } = process.getBuiltinModule("node:v8").getHeapStatistics();
  // The limit includes the young generation, in which nothing stays.
  return used > FULL * (limit - 48 * 2 ** 20);
}

export function checkMemory(span: Span): void {
  if (isMemoryLow()) throw new LimitError(span, "This file needs more memory than Node has been given.", moreMemory);
}
