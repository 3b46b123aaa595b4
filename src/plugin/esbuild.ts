import { fileURLToPath } from "node:url";
import { detailLines } from "../diagnostics/render.js";
import { buildStep, type PluginOptions, type Problem } from "./build-step.js";

export type { PluginOptions };

interface Message {
  text: string;
  location?: { file: string; line: number; column: number };
  notes?: { text: string }[];
}

interface Watched {
  watchFiles: string[];
  watchDirs: string[];
}

/** As much of esbuild's interface as is used, so that the package needs none of its types. */
interface Build {
  readonly initialOptions: { readonly absWorkingDir?: string; readonly stdin?: object; inject?: string[] };
  onStart(callback: () => Promise<{ errors: Message[]; warnings: Message[] }>): void;
  onResolve(options: { filter: RegExp }, callback: (found: { kind: string }) => Watched | undefined): void;
  onLoad(options: { filter: RegExp }, callback: () => Watched | undefined): void;
}

function messageOf({ message, finding }: Problem): Message {
  if (!finding) return { text: message };
  const { code, file, line, column } = finding;
  const notes = detailLines(finding).map((text) => ({ text }));
  return { text: `${code}: ${finding.message}`, location: { file, line, column: column - 1 }, notes };
}

/** Generates before each build. A finding that is an error fails the build. */
export default function psc(options: PluginOptions = {}): { name: string; setup(build: Build): void } {
  return {
    name: "psc",
    setup(build) {
      const { initialOptions } = build;
      let watched: Watched | undefined;
      let loaded = false;
      build.onStart(async () => {
        const { errors, warnings, inputs, folders } = await buildStep(options, initialOptions.absWorkingDir);
        watched = { watchFiles: [...inputs], watchDirs: [...folders] };
        loaded = false;
        return { errors: errors.map(messageOf), warnings: warnings.map(messageOf) };
      });
      // Only resolving and loading can name what to watch. With no path or contents given, esbuild goes on as usual.
      build.onResolve({ filter: /./ }, ({ kind }) => (kind === "entry-point" ? watched : undefined));
      // An entry point that is a glob is loaded without being resolved.
      build.onLoad({ filter: /./ }, () => {
        if (loaded) return undefined;
        loaded = true;
        return watched;
      });
      // `stdin` is neither resolved nor loaded, but an injected file is resolved as an entry point.
      if (initialOptions.stdin) {
        const empty = fileURLToPath(new URL("../../templates/empty.js", import.meta.url));
        initialOptions.inject = [...(initialOptions.inject ?? []), empty];
      }
    },
  };
}
