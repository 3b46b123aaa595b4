/** Scheduling that differs between Node and browsers. */

const { setImmediate } = globalThis as { setImmediate?: (task: () => void) => void };

/** Runs `task` in a turn of its own, so after all promises that can settle have. */
export const nextTurn: (task: () => void) => void = setImmediate ?? byMessage();

/** Browsers hold back nested timeouts by 4 ms, but not messages. */
function byMessage(): (task: () => void) => void {
  const tasks: (() => void)[] = [];
  const { port1, port2 } = new MessageChannel();
  port1.addEventListener("message", () => tasks.shift()?.());
  port1.start();
  return (task) => {
    tasks.push(task);
    port2.postMessage(0);
  };
}

export type HostTimer = ReturnType<typeof setTimeout>;

/** Says whether the process should stay for this timer. In a browser it is a number, and there is no such choice. */
export function keepAlive(timer: number | { ref(): void; unref(): void } | undefined, keep: boolean): void {
  if (typeof timer !== "object") return;
  if (keep) timer.ref();
  else timer.unref();
}
