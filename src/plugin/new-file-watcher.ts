// Rollup would rebuild for every change below a watched folder, its own output too. So it watches one temporary file,
// which is written whenever the list of specifications changes.
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { watchFiles } from "../project/watch.js";
import { selectionOf, type PluginOptions } from "./build-step.js";
import type { Context } from "./rollup-log.js";

export class NewFileWatcher {
  private running: { readonly file: string; readonly ready: Promise<void>; stop(): void } | undefined;

  constructor(private readonly options: PluginOptions) {}

  /** Call it before generating, so that no file can come unseen in between. */
  async addTo(context: Context, root?: string): Promise<void> {
    if (!context.meta.watchMode) return;
    const { file, ready } = (this.running ??= this.start(root));
    await ready;
    context.addWatchFile(file);
  }

  close(): void {
    this.running?.stop();
    this.running = undefined;
  }

  private start(root: string | undefined) {
    const { paths, cwd } = selectionOf(this.options, root);
    const file = join(realpathSync(mkdtempSync(join(tmpdir(), "psc-watch-"))), "changes");
    const aborter = new AbortController();
    const stop = (): void => {
      process.off("exit", stop);
      aborter.abort();
      rmSync(dirname(file), { recursive: true, force: true });
    };
    process.on("exit", stop);
    let changes = 0;
    const ready = new Promise<void>((resolve, reject) => {
      watchFiles(paths, { cwd, signal: aborter.signal, persistent: false }, async () => {
        if (!aborter.signal.aborted) writeFileSync(file, String(changes++));
        resolve();
      }).catch(reject);
    });
    return { file, ready, stop };
  }
}
