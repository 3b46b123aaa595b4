// Runs a job again whenever its inputs change. It polls, which sees through renames, links and network drives alike.
import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { selectFiles } from "./check-files.js";
import { reason } from "./failure.js";
import { Workspace } from "./workspace.js";

export interface WatchOptions {
  readonly cwd?: string | undefined;
  readonly signal?: AbortSignal | undefined;
  /** Whether watching keeps the process alive, as by default. */
  readonly persistent?: boolean;
}

const INTERVAL = 150;
/** In a large tree it looks less often, so as to use no more than this share of a core. */
const DUTY = 0.1;

/** It tells `onRead` of each file before it tries to read it, and deals with its own errors. */
type Job<Result> = (onRead: (path: string) => void) => Promise<Result>;

export async function watchFiles(
  paths: readonly string[],
  { cwd, signal, persistent = true }: WatchOptions,
  job: Job<unknown>,
): Promise<void> {
  while (!signal?.aborted) {
    const { isCurrent } = await trackInputs(paths, cwd, job);
    for (let pause = INTERVAL, same = true; same && !signal?.aborted;) {
      await sleep(pause, undefined, { signal, ref: persistent }).catch(() => {});
      const start = performance.now();
      same = await isCurrent();
      pause = Math.max(INTERVAL, (performance.now() - start) / DUTY);
    }
  }
}

/** Runs a job once. `isCurrent` says whether its inputs are still as it found them. */
export async function trackInputs<Result>(
  paths: readonly string[],
  cwd: string | undefined,
  job: Job<Result>,
): Promise<{ readonly result: Result; readonly isCurrent: () => Promise<boolean> }> {
  const selection = async (): Promise<string> => {
    try {
      const workspace = await Workspace.at({ cwd });
      return JSON.stringify([workspace.config, await selectFiles(paths, workspace)]);
    } catch (error) {
      return reason(error);
    }
  };
  const stamps = new Map<string, string>();
  const selected = await selection();
  const result = await job((path) => stamps.has(path) || stamps.set(path, stampOf(path)));
  const isCurrent = async () =>
    [...stamps].every(([path, stamp]) => stampOf(path) === stamp) && (await selection()) === selected;
  return { result, isCurrent };
}

function stampOf(path: string): string {
  try {
    const { ino, size, mtimeMs, ctimeMs } = statSync(path);
    return `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
  } catch (error) {
    return reason(error);
  }
}
