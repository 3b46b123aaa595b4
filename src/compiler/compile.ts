// The compiler's front door: text in, findings and an analysis out.
import { isError } from "../diagnostics/diagnostic.js";
import type { Source } from "../diagnostics/source.js";
import { verifyProperties } from "../verify/protocol/verify-properties.js";
import { advise } from "./advice.js";
import { analyse, isClean, sortByPlace, type Compilation, type CompileOptions } from "./analyse.js";

export type { Compilation, CompileOptions };

export function compile(source: Source, options: CompileOptions = {}): Compilation {
  const compilation = analyse(source, options);
  const { joint, projection } = compilation.analysis ?? {};
  const advised = advise(compilation, options);
  if (!joint || !projection || advised.some(isError)) return { ...compilation, diagnostics: advised };
  const properties = verifyProperties(joint, projection, options);
  const diagnostics = sortByPlace([...advised, ...properties.diagnostics], compilation.sources);
  return { ...compilation, properties, diagnostics, ok: isClean(diagnostics) };
}
