// A conversation's row as the store has it, and the next write to it: the whole record, or a patch if that is much less.
import type { Writer } from "../bytes.js";
import { makePatch } from "../store/patch.js";
import type { Parked, RowWrite, StoredRow } from "../store/store.js";
import { sameBytes } from "./image.js";

/** A smaller record fits in the page that a write dirties anyway. */
const LEAST_PATCHED = 2048;

export class Row {
  version = 0;
  awake = false;
  /** It only waits to be deleted. */
  isFinished = false;
  parked: Parked["reason"] | undefined = undefined;
  private record: Uint8Array = new Uint8Array(0);
  private patchBytes = 0;

  static from({ version, awake, parked, pieces, expiresAt }: StoredRow, record: Uint8Array): Row {
    const patchBytes = pieces.slice(1).reduce((sum, { length }) => sum + length, 0);
    return Object.assign(new Row(), {
      version,
      awake,
      isFinished: expiresAt !== undefined,
      parked: parked?.reason,
      record,
      patchBytes,
    });
  }

  holds(record: Writer): boolean {
    return sameBytes(record, this.record);
  }

  /** Without a record, the stored one stays as it is. */
  next(written: Writer | undefined): Pick<RowWrite, "version" | "piece" | "isPatch"> {
    const version = ++this.version;
    if (!written) return { version, piece: new Uint8Array(0), isPatch: true };
    const before = this.record;
    const record = (this.record = written.transientCopy());
    const patch = record.length >= LEAST_PATCHED && version > 1 ? makePatch(before, record) : undefined;
    // Patches never add up to more than the record, so no more than twice their bytes are written in all.
    if (patch && (this.patchBytes += patch.length) < record.length) return { version, piece: patch, isPatch: true };
    this.patchBytes = 0;
    return { version, piece: record, isPatch: false };
  }
}
