import {
  accessSync,
  chmodSync,
  constants,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { UsageError } from "../compiler/usage-error.js";
import { reason } from "./failure.js";

export interface Change {
  readonly path: string;
  /** Undefined removes the file. */
  readonly text: string | Buffer | undefined;
}

/** Makes every change or none. Nobody ever sees half a file: each is written beside its place, then renamed. */
export function writeAll(changes: readonly Change[]): void {
  const undo: (() => void)[] = [];
  let current = "";
  try {
    const staged = changes.map(({ path, text }, index) => {
      current = path;
      const temporary = join(dirname(path), `.psc-${process.pid}-${index}.tmp`);
      const created = mkdirSync(dirname(path), { recursive: true });
      if (created !== undefined) undo.push(() => rmSync(created, { recursive: true }));
      const mode = statSync(path, { throwIfNoEntry: false })?.mode;
      // A rename would get round the file's own protection.
      if (mode !== undefined) accessSync(path, constants.W_OK);
      const stage = (content: string | Buffer): void => {
        writeFileSync(temporary, content);
        if (mode !== undefined) chmodSync(temporary, mode);
      };
      undo.push(() => rmSync(temporary, { force: true }));
      if (text !== undefined) stage(text);
      return { path, text, temporary, stage, before: mode === undefined ? undefined : readFileSync(path) };
    });
    for (const { path, text, temporary, stage, before } of staged) {
      current = path;
      if (text === undefined) rmSync(path);
      else renameSync(temporary, path);
      undo.push(() => {
        if (before === undefined) return rmSync(path);
        stage(before);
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
