// Reports a build step in the way that Rollup and Vite share.
import type { BuildStep, Problem } from "./build-step.js";

export interface Log {
  message: string;
  loc?: { file: string; line: number; column: number };
}

/** As much of the plugin context as is used, so that the package needs no bundler's types. */
export interface Context {
  readonly meta: { readonly watchMode: boolean };
  addWatchFile(path: string): void;
  warn(log: Log): void;
  error(log: Log): never;
}

/** A build can throw one error, so they all go into it. */
export function logOf(problems: readonly Problem[]): Log {
  const first = problems[0]?.finding;
  const message = problems.map((problem) => problem.message).join("\n");
  return { message, ...(first && { loc: { file: first.file, line: first.line, column: first.column - 1 } }) };
}

export function reportTo(context: Context, { errors, warnings, inputs }: BuildStep): void {
  for (const path of inputs) context.addWatchFile(path);
  for (const warning of warnings) context.warn(logOf([warning]));
  if (errors.length > 0) context.error(logOf(errors));
}
