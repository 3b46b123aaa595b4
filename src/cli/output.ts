// Writes go straight to the descriptors: setting up `process.stdout` loads much of Node, which slows a small check.
import { fstatSync, writeSync } from "node:fs";
import { UsageError } from "../compiler/usage-error.js";
import { printable } from "../diagnostics/terminal.js";
import { codeOf, reason } from "../project/failure.js";

export type Stream = 1 | 2;
export const stdout = 1;
export const stderr = 2;

function isTerminal(stream: Stream): boolean {
  return fstatSync(stream).isCharacterDevice() && (stream === stdout ? process.stdout : process.stderr).isTTY;
}

export function hasColor(stream: Stream): boolean {
  return !process.env["NO_COLOR"] && process.env["TERM"] !== "dumb" && isTerminal(stream);
}

export function write(stream: Stream, text: string): void {
  // A Windows console needs Node's stream to show anything but ASCII.
  if (isTerminal(stream)) return void (stream === stdout ? process.stdout : process.stderr).write(text);
  const bytes = Buffer.from(text);
  for (let written = 0; written < bytes.length;) {
    try {
      written += writeSync(stream, bytes, written);
    } catch (error) {
      const code = codeOf(error);
      if (code === "EAGAIN") Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
      // The reader has left, as `head` does. The exit status still gives the verdict.
      else if (code === "EPIPE" || code === "ECONNRESET" || stream === stderr) return;
      else throw new UsageError(`Cannot write the output: ${reason(error)}.`);
    }
  }
}

export function print(text: string): void {
  write(stdout, text);
}

export function printJson(value: unknown): void {
  print(`${JSON.stringify(value, null, 2)}\n`);
}

export function complain(text: string): void {
  write(stderr, text);
}

/** Why a command could not be carried out. */
export function complainOf(error: unknown): void {
  const message = error instanceof Error ? error.message : String(error);
  const lines = message.split("\n").map(printable);
  if (error instanceof UsageError) complain(lines.map((line) => `error: ${line}\n`).join(""));
  else if (process.env["PSC_DEBUG"] && error instanceof Error) complain(`${error.stack}\n`);
  else complain(`internal error: ${lines.join("\n")}\nThis is a fault in psc. Set PSC_DEBUG=1 to see where.\n`);
}

/** Keeps one line of progress on a terminal, and wipes it at the end. */
export async function withProgress<T>(work: (onProgress: (status: string) => void) => Promise<T>): Promise<T> {
  let shown = false;
  try {
    return await work((status) => {
      if (!isTerminal(stderr) || process.env["TERM"] === "dumb") return;
      shown = true;
      complain(`\r\u001b[K${status.slice(0, (process.stderr.columns || 80) - 1)}`);
    });
  } finally {
    if (shown) complain("\r\u001b[K");
  }
}
