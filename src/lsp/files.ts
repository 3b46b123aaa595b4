// The files as the editor has them: open documents first, and the disk for the rest.
import { realpathSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Source } from "../diagnostics/source.js";
import type { Load } from "../joint/imports.js";
import { reason } from "../project/failure.js";
import { findFiles } from "../project/find.js";
import { readSource } from "../project/read.js";

function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}

export function pathOf(uri: string): string {
  return uri.startsWith("file:") ? fileURLToPath(uri) : uri;
}

/** An unchanged file stays the same `Source`, and so is parsed once. */
export class Files {
  /** By URI. */
  readonly open = new Map<string, Source>();
  private readonly onDisk = new Map<string, { readonly stamp: string; readonly source: Source }>();
  private readonly openAt = new Map<string, string>();

  set(uri: string, text: string): void {
    this.open.set(uri, { path: pathOf(uri), text });
    this.openAt.set(realPath(pathOf(uri)), uri);
  }

  close(uri: string): void {
    this.open.delete(uri);
  }

  readonly load: Load = (specifier, importer) => this.read(resolve(dirname(realPath(importer.path)), specifier));

  /** The open documents, and every specification in the folders. */
  async all(folders: readonly string[]): Promise<Source[]> {
    const found = await Promise.all(folders.map((folder) => findFiles(folder, folder).catch(() => [])));
    const sources = found.flat().map((path) => this.read(path));
    return [...new Set([...this.open.values(), ...sources.filter((source) => "text" in source)])];
  }

  private read(given: string): ReturnType<Load> {
    const path = realPath(given);
    const open = this.open.get(this.openAt.get(path) ?? "");
    if (open) return open;
    try {
      const { ino, size, mtimeMs } = statSync(path);
      const stamp = `${ino} ${size} ${mtimeMs}`;
      const known = this.onDisk.get(path);
      if (known?.stamp === stamp) return known.source;
      const { source, fault } = readSource(path, path);
      if (fault) return { error: fault.message };
      this.onDisk.set(path, { stamp, source });
      return source;
    } catch (error) {
      return { error: reason(error) };
    }
  }
}
