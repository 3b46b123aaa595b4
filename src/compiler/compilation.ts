// A compilation as users of the library hold it. The analysis stays behind it, so that it is free to change.
import { toFinding, type Finding } from "../diagnostics/finding.js";
import type { Source } from "../diagnostics/source.js";
import { compile as compileWhole, type Compilation as Whole, type CompileOptions } from "./compile.js";
import { diagram as draw, type DiagramOptions } from "./diagram.js";
import { generate as emit, type GenerateOptions } from "./generate.js";
import { inspect as survey, type Inspection } from "./inspect.js";
import { simulate as play, type SimulateOptions, type Simulation } from "./simulate.js";
import { toFormulaResult, type FormulaResult } from "./verify.js";

export interface Compilation {
  /** Whether there is no error. There may be warnings. */
  readonly ok: boolean;
  readonly findings: readonly Finding[];
  /** The verdict on each property, if the file has no other error. */
  readonly properties: readonly FormulaResult[];
  /** The file, then every file that was read for its imports. */
  readonly sources: readonly Source[];
}

const wholes = new WeakMap<Compilation, Whole>();

function wholeOf(compilation: Compilation): Whole {
  const whole = wholes.get(compilation);
  if (!whole) throw new TypeError("expected what compile returns");
  return whole;
}

/** Runs every check on the text, with no I/O. */
export function compile(source: Source, options?: CompileOptions): Compilation {
  const whole = compileWhole(source, options);
  const { ok, diagnostics, properties, sources } = whole;
  const compilation = {
    ok,
    findings: diagnostics.map(toFinding),
    properties: properties.verdicts.map(toFormulaResult),
    sources,
  };
  wholes.set(compilation, whole);
  return compilation;
}

/** Valid senders and reachability for each state, and termination, depth and notices for each protocol. */
export function inspect(compilation: Compilation): Inspection {
  return survey(wholeOf(compilation));
}

/** The TypeScript for a file that has no error, or undefined if it declares no protocol. */
export async function generate(compilation: Compilation, options?: GenerateOptions): Promise<string | undefined> {
  return emit(wholeOf(compilation), options);
}

/** Runs a protocol of a file that has no error on the real runtime, with handlers that choose at random. */
export async function simulate(compilation: Compilation, options?: SimulateOptions): Promise<Simulation> {
  return play(wholeOf(compilation), options);
}

/** The joint chart needs only a file that parses. A role's chart and a page's run need one with no error. */
export async function diagram(compilation: Compilation, options?: DiagramOptions): Promise<string> {
  return draw(wholeOf(compilation), options);
}
