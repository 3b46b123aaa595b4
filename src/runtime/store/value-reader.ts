// Reads what `writeValues` wrote.
import { Malformed, type Reader } from "../bytes.js";
import { entryOf, ERROR_KEYS, ERRORS, MAX_DEPTH, NodeBuffer, readText, Tag, VIEWS } from "./value-format.js";

const UNNUMBERED = -1;

/** The roots, in order. Where the writer met its `shared`, they have this one. */
export function readValues(reader: Reader, shared?: unknown): unknown[] {
  const values = new ValueReader(reader, shared);
  const roots: unknown[] = [];
  for (let left = reader.uint(); left > 0; left--) roots.push(values.value());
  return roots;
}

class ValueReader {
  private readonly numbered: (object | undefined)[] = [];
  private depth = 0;

  constructor(
    private readonly reader: Reader,
    private readonly shared: unknown,
  ) {}

  value(): unknown {
    const { reader } = this;
    const tag = reader.byte();
    switch (tag) {
      case Tag.undefined:
        return undefined;
      case Tag.null:
        return null;
      case Tag.false:
      case Tag.true:
        return tag === Tag.true;
      case Tag.natural:
        return reader.uint();
      case Tag.negative:
        return -reader.uint();
      case Tag.float:
        return reader.float();
      case Tag.bigint:
        return bigintOf(reader.string());
      case Tag.string:
      case Tag.codeUnits:
        return readText(reader, tag);
      case Tag.shared:
        return this.shared;
      case Tag.reference:
        return entryOf(this.numbered, reader.uint());
    }
    if (++this.depth > MAX_DEPTH) throw new Malformed("a value is nested too deeply");
    const object =
      tag === Tag.numbered
        ? this.object(reader.byte(), this.numbered.push(undefined) - 1)
        : this.object(tag, UNNUMBERED);
    this.depth--;
    return object;
  }

  /** A container is given its number before it is filled, since it may hold itself. */
  private keep<T extends object>(number: number, object: T): T {
    if (number !== UNNUMBERED) this.numbered[number] = object;
    return object;
  }

  private object(tag: number, number: number): object {
    const { reader } = this;
    switch (tag) {
      case Tag.object:
        return this.properties(this.keep(number, {}));
      case Tag.bareObject:
        return this.properties(this.keep(number, Object.create(null) as object));
      case Tag.array: {
        const array = this.keep<unknown[]>(number, []);
        for (let left = reader.uint(); left > 0; left--) array.push(this.value());
        return array;
      }
      case Tag.keyedArray: {
        const length = reader.uint();
        const array = this.properties(this.keep<unknown[]>(number, []));
        if (length < array.length || length >= 2 ** 32) throw new Malformed("an array has the wrong length");
        array.length = length;
        return array;
      }
      case Tag.map: {
        const map = this.keep(number, new Map<unknown, unknown>());
        for (let left = reader.uint(); left > 0; left--) map.set(this.value(), this.value());
        return map;
      }
      case Tag.set: {
        const set = this.keep(number, new Set<unknown>());
        for (let left = reader.uint(); left > 0; left--) set.add(this.value());
        return set;
      }
      case Tag.error: {
        const error = this.keep(number, new (entryOf(ERRORS, reader.byte()))());
        delete error.stack;
        for (let left = reader.uint(); left > 0; left--) {
          const key = entryOf(ERROR_KEYS, reader.byte());
          Object.defineProperty(error, key, { value: this.value(), writable: true, configurable: true });
        }
        return error;
      }
      default:
        return this.keep(number, this.leaf(tag));
    }
  }

  private properties<T extends object>(holder: T): T {
    for (let left = this.reader.uint(); left > 0; left--) {
      const key = readText(this.reader);
      const value = this.value();
      if (key === "length" && Array.isArray(holder)) throw new Malformed("an array has two lengths");
      // Assigning to it would change the prototype.
      if (key === "__proto__")
        Object.defineProperty(holder, key, { value, writable: true, enumerable: true, configurable: true });
      else (holder as Record<string, unknown>)[key] = value;
    }
    return holder;
  }

  private leaf(tag: number): object {
    const { reader } = this;
    switch (tag) {
      case Tag.date:
        return new Date(reader.float());
      case Tag.regExp: {
        const [source, flags, lastIndex] = [readText(reader), reader.string(), reader.float()];
        return built("a RegExp", () => Object.assign(new RegExp(source, flags), { lastIndex }));
      }
      case Tag.arrayBuffer:
        return reader.copy(reader.uint()).buffer;
      case Tag.buffer: {
        const bytes = reader.copy(reader.uint());
        return NodeBuffer?.from(bytes.buffer) ?? bytes;
      }
      case Tag.view: {
        const View = entryOf(VIEWS, reader.byte());
        const [offset, length, buffer] = [reader.uint(), reader.uint(), this.value()];
        if (!(buffer instanceof ArrayBuffer)) throw new Malformed("a typed array has no buffer");
        return built("a typed array", () => new View(buffer, offset, length));
      }
      case Tag.boxed:
        return Object(this.value()) as object;
      default:
        throw new Malformed(`no value has the tag ${tag}`);
    }
  }
}

function bigintOf(hex: string): bigint {
  return built("a bigint", () => (hex.startsWith("-") ? -BigInt(`0x${hex.slice(1)}`) : BigInt(`0x${hex}`)));
}

function built<T>(what: string, build: () => T): T {
  try {
    return build();
  } catch {
    throw new Malformed(`${what} is not valid`);
  }
}
