import { buildStep, type PluginOptions } from "./build-step.js";
import { NewFileWatcher } from "./new-file-watcher.js";
import { reportTo, type Context } from "./rollup-log.js";

export type { PluginOptions };

interface Plugin {
  name: string;
  buildStart(this: Context): Promise<void>;
  closeWatcher(): void;
}

/** Generates before each build. A finding that is an error fails the build. */
export default function psc(options: PluginOptions = {}): Plugin {
  const newFiles = new NewFileWatcher(options);
  return {
    name: "psc",
    async buildStart() {
      await newFiles.addTo(this);
      reportTo(this, await buildStep(options));
    },
    closeWatcher: () => newFiles.close(),
  };
}
