import type { Projection } from "../projection/projection.js";
import type { Compilation } from "./compile.js";
import { UsageError } from "./usage-error.js";

/** Nothing is built from a file with an error: that is the guarantee. */
export function projectionOf({ ok, analysis, source }: Compilation): Projection {
  if (!ok || !analysis?.projection) throw new UsageError(`${source.path} has errors; check it first`);
  return analysis.projection;
}
