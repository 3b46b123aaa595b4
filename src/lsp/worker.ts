// The slow step, on a thread of its own: the whole search for notices, the trial of repairs, and properties.
import { parentPort } from "node:worker_threads";
import { compile, type CompileOptions } from "../compiler/compile.js";
import { inspect, type Inspection } from "../compiler/inspect.js";
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { Source } from "../diagnostics/source.js";
import { reason } from "../project/failure.js";
import { Files } from "./files.js";
import { resultsOf, type Results } from "./results.js";

const PROPERTY_SECONDS = 2;

export type Settings = Pick<CompileOptions, "bounds" | "warnings">;

export interface Job {
  readonly uri: string;
  /** By URI. All of them, since an import may name one that is unsaved. */
  readonly open: ReadonlyMap<string, Source>;
  readonly settings: Settings | undefined;
}

export type Reply = (Results & { readonly inspection: Inspection }) | { readonly error: string };

export function work(): void {
  parentPort?.on("message", (job: Job) => parentPort?.postMessage(replyTo(job)));
}

function replyTo({ uri, open, settings }: Job): Reply {
  const files = new Files();
  for (const [other, { text }] of open) files.set(other, text);
  const source = files.open.get(uri);
  if (!source) return { error: "it is not open" };
  try {
    const compilation = compile(source, { ...settings, load: files.load, timeout: PROPERTY_SECONDS });
    const diagnostics = compilation.diagnostics.filter((one) => !isUndecided(one));
    return { ...resultsOf({ ...compilation, diagnostics }, files.load), inspection: inspect(compilation) };
  } catch (error) {
    return { error: reason(error) };
  }
}

function isUndecided({ code, message }: Diagnostic): boolean {
  return code === "limit" && message.includes("time limit");
}
