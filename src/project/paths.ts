// Paths that mean the same on Linux, macOS and Windows.
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";

export function withSlashes(path: string): string {
  return path.replaceAll(sep, "/");
}

/** A backslash separates folders on every system, unless something really has it in its name. */
export function fromTyped(path: string, base: string): string {
  return path.includes("\\") && !existsSync(resolve(base, path)) ? path.replaceAll("\\", "/") : path;
}

/** Equal for paths that some file system takes for one, because it ignores letter case and Unicode composition. */
export function folded(path: string): string {
  return path.normalize("NFC").toLowerCase();
}

/** The real path of something that need not exist. */
export function withoutLinks(path: string): string {
  if (existsSync(path)) return realpathSync.native(path);
  return dirname(path) === path ? path : join(withoutLinks(dirname(path)), basename(path));
}
