import { detailLines } from "../diagnostics/render.js";
import { buildStep, type PluginOptions, type Problem } from "./build-step.js";

export type { PluginOptions };

interface Message {
  text: string;
  location?: { file: string; line: number; column: number };
  notes?: { text: string }[];
}

/** As much of esbuild's interface as is used, so that the package needs none of its types. */
interface Build {
  readonly initialOptions: { readonly absWorkingDir?: string };
  onStart(callback: () => Promise<{ errors: Message[]; warnings: Message[] }>): void;
  onResolve(
    options: { filter: RegExp },
    callback: (found: { kind: string }) => { watchFiles: string[] } | undefined,
  ): void;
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
      let watchFiles: string[] = [];
      build.onStart(async () => {
        const { errors, warnings, inputs } = await buildStep(options, build.initialOptions.absWorkingDir);
        watchFiles = [...inputs];
        return { errors: errors.map(messageOf), warnings: warnings.map(messageOf) };
      });
      // Only resolving and loading can name files to watch. With no path given, esbuild resolves as usual.
      build.onResolve({ filter: /./ }, ({ kind }) => (kind === "entry-point" ? { watchFiles } : undefined));
    },
  };
}
