import { closeSync, fsyncSync, openSync, rmSync, writeFileSync } from "node:fs";
import { stringify } from "yaml";
import { UsageError } from "../compiler/usage-error.js";
import { printable } from "../diagnostics/terminal.js";
import { codeOf, reason } from "../project/failure.js";
import { formatKey } from "../runtime/security/files.js";
import { generateKey } from "../runtime/security/keys.js";
import { rosterFaults } from "../runtime/security/roster.js";
import { complain, print } from "./output.js";

export interface KeygenFlags {
  readonly out?: string;
  readonly address?: string;
}

export function keygenCommand(name: string, { out, address }: KeygenFlags): number {
  const key = generateKey();
  const entry = { publicKey: key.publicKey, address };
  const [fault] = rosterFaults([[name, entry]]);
  if (fault) throw new UsageError(`Cannot make a key: ${fault.message}.`);
  if (out === undefined && /[\\/:*?"<>|\p{Cc}]/u.test(name))
    throw new UsageError(`${JSON.stringify(name)} cannot be part of a file's name. Give one with --out.`);
  const path = out ?? `${name}.key`;
  writeSecret(path, formatKey(key));
  complain(`Wrote ${printable(path)}. Keep it secret, and add this under \`agents:\` in the roster:\n`);
  print(stringify(new Map([[name, entry]]), { lineWidth: 0 }).replace(/^(?=.)/gm, "  "));
  return 0;
}

function writeSecret(path: string, text: string): void {
  let file: number | undefined;
  try {
    // "wx" fails on anything that is there, also on a link that leads nowhere.
    file = openSync(path, "wx", 0o600);
    writeFileSync(file, text);
    fsyncSync(file);
  } catch (error) {
    if (file !== undefined) rmSync(path, { force: true });
    const code = codeOf(error);
    if (code === "EEXIST") throw new UsageError(`${path} exists, and a key is never overwritten. Give another --out.`);
    throw new UsageError(`Cannot write ${path}: ${code === "ENOENT" ? "there is no such folder" : reason(error)}.`);
  } finally {
    if (file !== undefined) closeSync(file);
  }
}
