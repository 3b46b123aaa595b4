// Any number of conversations and streams can share one AbortSignal. Node warns of more than ten listeners on it.

const listeners = new WeakMap<AbortSignal, Set<() => void>>();

function notify(this: AbortSignal): void {
  for (const listener of listeners.get(this) ?? []) listener();
}

/** Gives the function that ends the subscription. */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  const all = listeners.get(signal) ?? new Set();
  listeners.set(signal, all.add(listener));
  // Adding the same function again does nothing.
  signal.addEventListener("abort", notify);
  return () => {
    if (all.delete(listener) && all.size === 0) signal.removeEventListener("abort", notify);
  };
}
