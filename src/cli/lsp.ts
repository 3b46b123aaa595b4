import { isMainThread } from "node:worker_threads";

/** The server's worker is this same command on another thread, so it needs no bundle or code cache of its own. */
export async function lsp(): Promise<void> {
  if (isMainThread) (await import("../lsp/server.js")).serve({ script: process.argv[1] ?? "", argv: ["lsp"] });
  else (await import("../lsp/worker.js")).work();
}
