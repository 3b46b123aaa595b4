// The compiler as a library. Programs that only run agents need `psc-lang/runtime`, which loads none of this.
export { compile, diagram, generate, inspect, simulate, type Compilation } from "./compiler/compilation.js";
export type { CompileOptions } from "./compiler/compile.js";
export type { DiagramOptions } from "./compiler/diagram.js";
export { explain, type Explanation } from "./compiler/explain.js";
export { format } from "./compiler/format.js";
export type { GenerateOptions } from "./compiler/generate.js";
export type { Inspection } from "./compiler/inspect.js";
export type { SimulateOptions, Simulation } from "./compiler/simulate.js";
export { UsageError } from "./compiler/usage-error.js";
export { verify, type FormulaResult, type Verification, type VerifyOptions } from "./compiler/verify.js";
export type { Code, Level } from "./diagnostics/diagnostic.js";
export type { Finding, FindingRun, Place } from "./diagnostics/finding.js";
export { renderFindings, type RenderOptions } from "./diagnostics/render.js";
export type { Source } from "./diagnostics/source.js";
export { checkFiles, type CheckOptions, type CheckResult } from "./project/check-files.js";
export { formatFiles, type FormatFilesOptions, type FormatResult } from "./project/format-files.js";
export { generateFiles, type GenerateFilesOptions, type GenerateResult } from "./project/generate-files.js";
export { verifyFile, type VerifyFileOptions } from "./project/verify-file.js";
