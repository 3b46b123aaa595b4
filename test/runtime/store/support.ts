import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import type { OpenStore, StoreSource } from "../../../src/runtime/store/store.js";

export * from "./rows.js";

/** For the length of one test. */
export function scratch(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "psc-store-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** For the length of one test. */
export async function opened(store: StoreSource, agent = "shop"): Promise<OpenStore> {
  const open = await store.open(agent);
  onTestFinished(() => open.close());
  return open;
}
