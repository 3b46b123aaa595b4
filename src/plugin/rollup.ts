import { buildStep, type PluginOptions } from "./build-step.js";
import { reportTo, type Context } from "./rollup-log.js";

export type { PluginOptions };

/** Generates before each build. A finding that is an error fails the build. */
export default function psc(options: PluginOptions = {}): { name: string; buildStart(this: Context): Promise<void> } {
  return {
    name: "psc",
    async buildStart() {
      reportTo(this, await buildStep(options));
    },
  };
}
