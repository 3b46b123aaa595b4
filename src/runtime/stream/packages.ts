// The packages of a stream. docs/wire-packages.md describes them.
import type { Writer } from "../bytes.js";
import type { Link } from "../link/link.js";

/** A package's first byte. Its low four bits are no conversation's kind. */
export const Kind = {
  open: 0x0f,
  chunk: 0x1f,
  end: 0x2f,
  /** From the sender. */
  abort: 0x3f,
  ack: 0x4f,
  /** From a receiver. */
  refuse: 0x5f,
  probe: 0x6f,
} as const;

export function isStreamPackage(first: number): boolean {
  return (first & 0x0f) === 0x0f;
}

export function begin(link: Link, kind: number, tag: number): Writer {
  const writer = link.begin();
  writer.byte(kind);
  writer.u48(tag);
  return writer;
}
