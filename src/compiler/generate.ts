import type { Compilation } from "./compile.js";
import { projectionOf } from "./projection.js";

export interface GenerateOptions {
  /** How the header names the source. By default, its path. */
  readonly origin?: string;
}

/** The TypeScript for a file that has no error, or undefined if it declares no protocol. */
export async function generate(compilation: Compilation, options: GenerateOptions = {}): Promise<string | undefined> {
  const projection = projectionOf(compilation);
  if (compilation.analysis?.joint.own.length === 0) return undefined;
  // ts-morph takes longer to load than most files take to check.
  const { generateFile } = await import("../codegen/file.js");
  return generateFile(projection, options.origin ?? compilation.source.path);
}
