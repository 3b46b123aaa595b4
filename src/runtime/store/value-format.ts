// How values are laid out in bytes. Stores outlive releases, so a tag or a list here may only be added to.
import { Malformed, type Reader, type Writer } from "../bytes.js";

export const Tag = {
  undefined: 0,
  null: 1,
  false: 2,
  true: 3,
  natural: 4,
  negative: 5,
  float: 6,
  bigint: 7,
  string: 8,
  /** A string with a lone surrogate, which UTF-8 cannot hold. */
  codeUnits: 9,
  /** The object that the caller keeps apart. */
  shared: 10,
  /** Comes before an object that is met again, and gives it the next number. */
  numbered: 11,
  reference: 12,
  object: 13,
  bareObject: 14,
  array: 15,
  /** An array with holes or named properties. */
  keyedArray: 16,
  map: 17,
  set: 18,
  date: 19,
  regExp: 20,
  arrayBuffer: 21,
  view: 22,
  buffer: 23,
  boxed: 24,
  error: 25,
} as const;

/** How many objects may lie inside one another. It holds any payload, and leaves most of the stack to the caller. */
export const MAX_DEPTH = 1100;

export const VIEWS: readonly {
  readonly name: string;
  readonly BYTES_PER_ELEMENT?: number;
  new (buffer: ArrayBuffer, offset: number, length: number): ArrayBufferView;
}[] = [
  DataView,
  Int8Array,
  Uint8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  Float32Array,
  Float64Array,
  BigInt64Array,
  BigUint64Array,
];

export const ERRORS = [Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError] as const;
export const ERROR_KEYS: readonly string[] = ["stack", "message", "cause"];

/** Node's `Buffer`, where there is one. */
export const NodeBuffer = /* @__PURE__ */ Reflect.get(globalThis, "Buffer") as
  { prototype: unknown; from(bytes: ArrayBufferLike): Uint8Array } | undefined;

/** Any string, exactly. */
export function writeText(writer: Writer, text: string): void {
  if (text.isWellFormed()) {
    writer.byte(Tag.string);
    return writer.string(text);
  }
  writer.byte(Tag.codeUnits);
  writer.uint(text.length);
  for (let i = 0; i < text.length; i++) writer.uint(text.charCodeAt(i));
}

export function readText(reader: Reader, tag = reader.byte()): string {
  if (tag === Tag.string) return reader.string();
  if (tag !== Tag.codeUnits) throw new Malformed("a string is missing");
  let text = "";
  for (let left = reader.uint(); left > 0; left--) text += String.fromCharCode(reader.uint());
  return text;
}

/** The entry for a number that was read. */
export function entryOf<T>(table: readonly (T | undefined)[], index: number): T {
  const entry = table[index];
  if (entry === undefined) throw new Malformed(`the bytes refer to entry ${index}, which does not exist`);
  return entry;
}
