// What the plugins of all bundlers share.
import { resolve } from "node:path";
import { UsageError } from "../compiler/usage-error.js";
import type { Finding } from "../diagnostics/finding.js";
import { renderFindings } from "../diagnostics/render.js";
import { generateFiles } from "../project/generate-files.js";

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
}

export async function buildStep({ files, out, cwd: given = "." }: PluginOptions, root = "."): Promise<BuildStep> {
  const cwd = resolve(root, given);
  const inputs = new Set<string>();
  try {
    const { findings, sources } = await generateFiles([files ?? []].flat(), {
      cwd,
      out,
      onRead: (path) => inputs.add(path),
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
