import { readdirSync, realpathSync, statSync, type Stats } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { UsageError } from "../compiler/usage-error.js";
import { codeOf, reason } from "./failure.js";

/** The files that a path, a folder or a glob stands for, in a fixed order; relative to `base` if the pattern is. */
export async function findFiles(pattern: string, base: string): Promise<string[]> {
  // What exists is taken as it is, whatever brackets or stars its name has.
  const stats = statOf(pattern, base);
  if (stats && !stats.isDirectory()) return [pattern];
  if (!stats && !/[*?[{(]/.test(pattern)) throw new UsageError(`Cannot read ${pattern}: there is no such file.`);
  const seen = new Set<string>();
  const found = stats ? walk(pattern, base, seen) : await expand(pattern, base, seen);
  if (found.length > 0) return found;
  throw new UsageError(
    stats
      ? `There is no .psc file in ${pattern === "." ? "this folder" : pattern}.`
      : `No .psc file matches ${pattern}.`,
  );
}

async function expand(pattern: string, base: string, seen: Set<string>): Promise<string[]> {
  const { glob } = await import("tinyglobby");
  const matches = await glob(pattern, {
    cwd: base,
    absolute: isAbsolute(pattern),
    onlyFiles: false,
    expandDirectories: false,
    ignore: pattern.includes("node_modules") ? [] : ["**/node_modules/**"],
  });
  return matches.sort().flatMap((path) => visit(path, base, seen));
}

function walk(folder: string, base: string, seen: Set<string>): string[] {
  let names: string[];
  try {
    const real = realpathSync.native(resolve(base, folder));
    if (seen.has(real)) return [];
    seen.add(real);
    names = readdirSync(real);
  } catch (error) {
    throw new UsageError(`Cannot read ${folder}: ${reason(error)}.`);
  }
  return names
    .filter((name) => name !== "node_modules" && !name.startsWith("."))
    .sort()
    .flatMap((name) => visit(join(folder, name), base, seen));
}

/** A broken link is passed over unless it is named as a specification; reading it will then say what is wrong. */
function visit(path: string, base: string, seen: Set<string>): string[] {
  if (statOf(path, base)?.isDirectory()) return walk(path, base, seen);
  return path.toLowerCase().endsWith(".psc") ? [path] : [];
}

function statOf(path: string, base: string): Stats | undefined {
  try {
    return statSync(resolve(base, path));
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "ELOOP"].includes(codeOf(error))) return undefined;
    throw new UsageError(`Cannot read ${path}: ${reason(error)}.`);
  }
}
