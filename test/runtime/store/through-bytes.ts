import { Reader, Writer } from "../../../src/runtime/bytes.js";
import type { State } from "../../../src/runtime/core/state.js";
import type { Program } from "../../../src/runtime/program/program.js";
import { readState, writeState } from "../../../src/runtime/store/state-codec.js";

export function bytesOf(state: State, program: Program): Uint8Array {
  const writer = new Writer();
  writeState(writer, program, state);
  return writer.copy();
}

/** The state as a store gives it back, to the same program or to another. */
export function throughBytes(state: State, program: Program, next = program): State {
  const bytes = bytesOf(state, program);
  const reader = new Reader(bytes);
  const read = readState(reader, next, state.id, state.settings);
  if (reader.remaining > 0) throw new Error("a state has bytes left over");
  // Whatever still points into the record is spoilt.
  bytes.fill(255);
  return read;
}
