// What the plugins of all bundlers share.
import { resolve } from "node:path";
import { UsageError } from "../compiler/usage-error.js";
import type { Finding } from "../diagnostics/finding.js";
import { renderFindings } from "../diagnostics/render.js";
import { findConfig } from "../project/config.js";
import { searchedFolders } from "../project/find.js";
import { generateFiles } from "../project/generate-files.js";
import { trackInputs } from "../project/watch.js";

export interface PluginOptions {
  /** Files, folders or globs. By default those of psc.yaml. */
  readonly files?: string | readonly string[];
  /** The output folder. By default the `out` of psc.yaml, or else `generated`. */
  readonly out?: string;
  /** What those are relative to. By default the bundler's own root. */
  readonly cwd?: string;
}

export interface Problem {
  /** As `psc check` prints it. */
  readonly message: string;
  /** Its `file` is absolute. There is none for a fault of the set-up. */
  readonly finding?: Finding;
}

export interface BuildStep {
  readonly errors: readonly Problem[];
  readonly warnings: readonly Problem[];
  /** Every file that was read, or looked for. */
  readonly inputs: readonly string[];
  /** Where a new specification could appear. */
  readonly folders: readonly string[];
}

const ATTEMPTS = 5;

export function selectionOf({ files = [], cwd = "." }: PluginOptions, root = "."): { paths: string[]; cwd: string } {
  return { paths: [files].flat(), cwd: resolve(root, cwd) };
}

/** A bundler starts to watch only after this step, so what changes during it is caught up with here. */
export async function buildStep(options: PluginOptions, root?: string): Promise<BuildStep> {
  const { paths, cwd } = selectionOf(options, root);
  for (let attempt = 1; ; attempt++) {
    const { result, isCurrent } = await trackInputs(paths, cwd, async (onRead) => ({
      ...(await generateOnce(paths, cwd, options.out, onRead)),
      folders: await foldersToWatch(paths, cwd),
    }));
    if (attempt === ATTEMPTS || (await isCurrent())) return result;
  }
}

async function foldersToWatch(paths: readonly string[], cwd: string): Promise<string[]> {
  try {
    const config = paths.length > 0 ? { files: paths, folder: cwd } : await findConfig(cwd);
    if (!config) return [cwd];
    return (await Promise.all(config.files.map((pattern) => searchedFolders(pattern, config.folder)))).flat();
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    // Generating has reported it.
    return [];
  }
}

async function generateOnce(
  paths: readonly string[],
  cwd: string,
  out: string | undefined,
  onRead: (path: string) => void,
): Promise<Omit<BuildStep, "folders">> {
  const inputs = new Set<string>();
  try {
    const { findings, sources } = await generateFiles(paths, {
      cwd,
      out,
      onRead(path) {
        inputs.add(path);
        onRead(path);
      },
    });
    const problems = (level: Finding["level"]): Problem[] =>
      findings
        .filter((finding) => finding.level === level)
        .map((finding) => ({
          message: renderFindings([finding], { sources }),
          finding: { ...finding, file: resolve(cwd, finding.file) },
        }));
    return { errors: problems("error"), warnings: problems("warning"), inputs: [...inputs] };
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return { errors: [{ message: error.message }], warnings: [], inputs: [...inputs] };
  }
}
