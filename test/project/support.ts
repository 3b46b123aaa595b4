import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

export const good = `protocol Greet(A, B) {
  message hello
  initial state Start { A hello to B -> Done }
  final Done
}
`;
export const broken = good.replace("-> Done", "");
export const warned = good.replace("message hello", "message hello; message spare");

/** A temporary folder with these files, for the length of one test. */
export function project(files: Record<string, string | Buffer>) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "psc-")));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
  return root;
}
