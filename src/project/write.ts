import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { UsageError } from "../compiler/usage-error.js";
import { reason } from "./failure.js";

export interface Change {
  readonly path: string;
  readonly text: string;
  /** What the file holds now, if it exists. */
  readonly before: string | undefined;
}

/** Makes every change or none. Nobody ever sees half a file: each is written beside its place, then renamed. */
export function writeAll(changes: readonly Change[]): void {
  const staged = changes.map((change, index) => ({
    ...change,
    temporary: join(dirname(change.path), `.psc-${process.pid}-${index}.tmp`),
  }));
  const undo: (() => void)[] = [];
  let current = "";
  try {
    for (const { path, text, temporary } of staged) {
      current = path;
      const created = mkdirSync(dirname(path), { recursive: true });
      if (created !== undefined) undo.push(() => rmSync(created, { recursive: true }));
      undo.push(() => rmSync(temporary, { force: true }));
      writeFileSync(temporary, text);
    }
    for (const { path, before, temporary } of staged) {
      current = path;
      renameSync(temporary, path);
      undo.push(() => {
        if (before === undefined) return rmSync(path);
        writeFileSync(temporary, before);
        renameSync(temporary, path);
      });
    }
  } catch (error) {
    const restored = undo.reverse().map(attempt).every(Boolean);
    const outcome = restored ? "Nothing was changed." : "Other files in that folder may have changed.";
    throw new UsageError(`Cannot write ${current}: ${reason(error)}. ${outcome}`);
  }
}

function attempt(step: () => void): boolean {
  try {
    step();
    return true;
  } catch {
    return false;
  }
}
