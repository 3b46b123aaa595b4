import { moreMemory } from "../diagnostics/memory.js";
import type { Compilation } from "./compile.js";
import { projectionOf } from "./projection.js";
import { UsageError } from "./usage-error.js";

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
  try {
    return generateFile(projection, options.origin ?? compilation.source.path);
  } catch (error) {
    // The heap is nearly full, or a string is as long as it can be.
    if (!(error instanceof RangeError)) throw error;
    throw new UsageError(`The code for ${compilation.source.path} does not fit in memory. ${moreMemory}`);
  }
}
