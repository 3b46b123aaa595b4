import { format } from "../compiler/format.js";
import { toFinding, type Finding } from "../diagnostics/finding.js";
import { selectFiles, type CheckResult } from "./check-files.js";
import { Workspace, type WorkspaceOptions } from "./workspace.js";
import { writeAll, type Change } from "./write.js";

export interface FormatFilesOptions extends Pick<WorkspaceOptions, "cwd"> {
  /** Only compare: write nothing. */
  readonly check?: boolean;
}

export interface FormatResult extends Omit<CheckResult, "properties"> {
  /** The files that were written or, with `check`, would have been. */
  readonly changed: readonly string[];
}

/** A file with a syntax error is left as it is, and the others are still formatted. */
export async function formatFiles(
  paths: readonly string[] = [],
  options: FormatFilesOptions = {},
): Promise<FormatResult> {
  const workspace = await Workspace.at(options);
  const files = [...new Set((await selectFiles(paths, workspace)).map((path) => workspace.open(path)))];
  const findings: Finding[] = [];
  const changes = new Map<string, Change>();
  for (const { source, fault } of files) {
    const result = fault ? { text: source.text, findings: [toFinding(fault)] } : format(source);
    findings.push(...result.findings);
    if (result.text !== source.text) changes.set(source.path, { path: workspace.realPath(source), text: result.text });
  }
  if (!options.check) writeAll([...changes.values()]);
  const names = files.map(({ source }) => source.path);
  return {
    ok: findings.length === 0,
    findings,
    files: names,
    sources: workspace.sources,
    changed: [...changes.keys()],
  };
}
