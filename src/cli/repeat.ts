import { watchFiles } from "../project/watch.js";
import { complain, complainOf } from "./output.js";

/** With `watch`, runs the command after every change, whatever came of the last run, until the process is stopped. */
export async function onceOrWatching(
  paths: readonly string[],
  watch: boolean | undefined,
  command: (onRead?: (path: string) => void) => Promise<number>,
): Promise<number> {
  if (!watch) return command();
  await watchFiles(paths, {}, async (onRead) => {
    await command(onRead).catch(complainOf);
    complain("Watching for changes.\n");
  });
  return 0;
}
