// A folder and processes that last for one measurement.
import { mkdtempSync, rmSync, statfsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Processes } from "./remote.js";

const TMPFS = 0x01_02_19_94;

export async function withFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  if (statfsSync(tmpdir()).type === TMPFS)
    throw new Error(`${tmpdir()} is in memory, where a commit costs nothing; set TMPDIR to a folder on a disk`);
  const folder = mkdtempSync(join(tmpdir(), "psc-bench-"));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export function withScratch<T>(work: (folder: string, processes: Processes) => Promise<T>): Promise<T> {
  return withFolder(async (folder) => {
    const processes = new Processes();
    try {
      return await work(folder, processes);
    } finally {
      await processes.stop();
    }
  });
}
