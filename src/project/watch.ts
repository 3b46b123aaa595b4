// Runs a job again whenever its inputs change. It polls, which sees through renames, links and network drives alike.
import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { selectFiles } from "./check-files.js";
import { reason } from "./failure.js";
import { Workspace } from "./workspace.js";

export interface WatchOptions {
  readonly cwd?: string | undefined;
  readonly signal?: AbortSignal | undefined;
}

const INTERVAL = 150;
/** In a large tree it looks less often, so as to use no more than this share of a core. */
const DUTY = 0.1;

/** `job` tells `onRead` of each file before it tries to read it, and deals with its own errors. */
export async function watchFiles(
  paths: readonly string[],
  { cwd, signal }: WatchOptions,
  job: (onRead: (path: string) => void) => Promise<unknown>,
): Promise<void> {
  const selection = async (): Promise<string> => {
    try {
      const workspace = await Workspace.at({ cwd });
      return JSON.stringify([workspace.config, await selectFiles(paths, workspace)]);
    } catch (error) {
      return reason(error);
    }
  };
  while (!signal?.aborted) {
    const stamps = new Map<string, string>();
    const selected = await selection();
    await job((path) => stamps.has(path) || stamps.set(path, stampOf(path)));
    for (let pause = INTERVAL, same = true; same && !signal?.aborted;) {
      await sleep(pause, undefined, { signal }).catch(() => {});
      const start = performance.now();
      same = [...stamps].every(([path, stamp]) => stampOf(path) === stamp) && (await selection()) === selected;
      pause = Math.max(INTERVAL, (performance.now() - start) / DUTY);
    }
  }
}

function stampOf(path: string): string {
  try {
    const { ino, size, mtimeMs, ctimeMs } = statSync(path);
    return `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
  } catch (error) {
    return reason(error);
  }
}
