// Which file each specification is written to, and which files that leaves stale.
import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import type { Source } from "../diagnostics/source.js";
import { parse } from "../syntax/parse.js";
import { findFiles } from "./find.js";
import { OutputFolder, type Output } from "./outputs.js";
import { folded, withoutLinks } from "./paths.js";
import { readSource } from "./read.js";
import type { Workspace } from "./workspace.js";

export interface Spec {
  readonly real: string;
  /** The path that it was reached by. A link gives the output its own name. */
  readonly named: string;
}

export function specOf(source: Source, workspace: Workspace): Spec {
  const real = workspace.realPath(source);
  // A name that was typed in another letter case must not rename the output.
  return { real, named: folded(basename(source.path)) === folded(basename(real)) ? real : source.path };
}

/** The specifications of psc.yaml, if it sends them to `out`. One that is generated alone goes where it would with all. */
export async function configuredSpecs(out: OutputFolder, workspace: Workspace): Promise<Spec[]> {
  const { config } = workspace;
  if (!config || new OutputFolder(workspace, undefined).path !== out.path) return [];
  // A command that is given paths does not need those of psc.yaml to match.
  const found = await Promise.all(config.files.map((pattern) => findFiles(pattern, config.folder).catch(() => [])));
  return found.flat().map((named) => ({ named, real: withoutLinks(resolve(config.folder, named)) }));
}

/**
 * Gives the path of each of `specs`, which have protocols: flat, unless another has the same file name.
 * `others` are the specifications that this run does not cover.
 */
export function placer(
  out: OutputFolder,
  specs: readonly Spec[],
  others: readonly Spec[],
  existing: readonly Output[],
): (spec: Spec) => string {
  const byName = (list: readonly Spec[]) => {
    const groups = new Map<string, Spec[]>();
    for (const spec of list) {
      const name = folded(out.flatPath(spec.named));
      groups.set(name, [...(groups.get(name) ?? []), spec]);
    }
    return groups;
  };
  const [inside, outside] = [byName(specs), byName(others)];
  return ({ real, named }) => {
    const flat = out.flatPath(named);
    if (inside.get(folded(flat))?.length !== 1) return out.nestedPath(real);
    // Programs import the file that is there. It moves only in a run that writes a namesake too.
    const shared =
      outside.get(folded(flat))?.some((other) => mayHaveProtocol(other.real)) &&
      !existing.some(({ path, origin }) => path === flat && origin === real);
    return shared ? out.nestedPath(real) : flat;
  };
}

function mayHaveProtocol(path: string): boolean {
  try {
    const { file, diagnostics } = parse(readSource(path, path).source);
    return file.protocols.length > 0 || diagnostics.length > 0;
  } catch {
    return false;
  }
}

/**
 * The outputs whose specification is gone, or is among `covered` and is not written there any more.
 * A copy under another name is somebody's own, and so is the output of a specification that this run does not cover.
 */
export function staleOutputs(
  out: OutputFolder,
  existing: readonly Output[],
  covered: ReadonlyMap<string, Spec>,
  written: ReadonlySet<string>,
): string[] {
  return existing
    .filter(({ path, origin }) => {
      const named = covered.get(origin)?.named ?? (existsSync(origin) ? undefined : origin);
      if (named === undefined || written.has(path)) return false;
      return [out.flatPath(named), out.nestedPath(origin)].some((own) => folded(own) === folded(path));
    })
    .map(({ path }) => path);
}
