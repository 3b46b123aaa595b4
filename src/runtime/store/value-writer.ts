// Writes values, and refuses any that would not be read back whole.
import type { Writer } from "../bytes.js";
import { classNameOf, entryStep, propertyStep, Refusal, refuseInstance } from "./unsavable.js";
import { ERROR_KEYS, ERRORS, MAX_DEPTH, NodeBuffer, Tag, VIEWS, writeText } from "./value-format.js";

/** Named properties are not looked for on a longer typed array: the only way lists every index as a string. */
const MAX_SEARCHED = 256;
const UNWRITTEN = -1;

const BUILT_IN = [Object, Array, Map, Set, Date, RegExp, ArrayBuffer, Boolean, Number, String, BigInt];
const kinds = new WeakMap<object, string>(
  [...BUILT_IN, ...VIEWS, ...ERRORS].map((made) => [Reflect.get(made, "prototype") as object, made.name]),
);

/** Writes all roots as one graph. A reference to `shared` is only marked. After an error the writer is as it was. */
export function writeValues(
  writer: Writer,
  roots: readonly (readonly [name: string, value: unknown])[],
  shared?: unknown,
): void {
  const start = writer.length;
  try {
    const first = new ValueWriter(writer, shared, undefined);
    first.roots(roots);
    if (!first.repeated) return;
    // Only objects that are met twice get numbers, so that adding another object changes no reference.
    writer.length = start;
    new ValueWriter(writer, shared, first.repeated).roots(roots);
  } catch (error) {
    writer.length = start;
    throw error;
  }
}

class ValueWriter {
  private readonly met = new Set<object>();
  private numbered = 0;
  private depth = 0;

  constructor(
    private readonly writer: Writer,
    private readonly shared: unknown,
    /** The objects that are met twice, with their numbers. The first pass finds them. */
    public repeated: Map<object, number> | undefined,
  ) {}

  roots(roots: readonly (readonly [string, unknown])[]): void {
    this.writer.uint(roots.length);
    for (const [name, value] of roots) {
      try {
        this.value(value);
      } catch (error) {
        throw error instanceof Refusal ? error.at(name) : error;
      }
    }
  }

  private value(value: unknown): void {
    const { writer } = this;
    if (typeof value === "string") return writeText(writer, value);
    if (typeof value === "number") return this.number(value);
    if (typeof value === "boolean") return writer.byte(value ? Tag.true : Tag.false);
    if (value === undefined) return writer.byte(Tag.undefined);
    if (value === null) return writer.byte(Tag.null);
    if (typeof value === "symbol") throw new Refusal("a symbol");
    if (typeof value === "bigint") {
      writer.byte(Tag.bigint);
      return writer.string(value.toString(16));
    }
    if (value === this.shared) return writer.byte(Tag.shared);
    if (typeof value !== "object") throw new Refusal("a function");
    if (this.refer(value)) return;
    if (++this.depth > MAX_DEPTH) throw new Refusal(`nested more than ${MAX_DEPTH} objects deep`);
    const prototype = Reflect.getPrototypeOf(value);
    if (prototype === Object.prototype || prototype === null) {
      writer.byte(prototype ? Tag.object : Tag.bareObject);
      this.properties(value, namesOf(value));
    } else this.instance(value, prototype);
    this.depth--;
  }

  private number(value: number): void {
    const { writer } = this;
    if (Number.isSafeInteger(value) && !Object.is(value, -0)) {
      writer.byte(value < 0 ? Tag.negative : Tag.natural);
      return writer.uint(Math.abs(value));
    }
    writer.byte(Tag.float);
    writer.float(value);
  }

  /** Says whether the object has been written already. */
  private refer(value: object): boolean {
    const { writer, met, repeated } = this;
    const { size } = met;
    if (met.add(value).size > size) {
      if (repeated?.has(value)) {
        writer.byte(Tag.numbered);
        repeated.set(value, this.numbered++);
      }
      return false;
    }
    const number = repeated?.get(value) ?? UNWRITTEN;
    if (number === UNWRITTEN) (this.repeated ??= new Map()).set(value, UNWRITTEN);
    else {
      writer.byte(Tag.reference);
      writer.uint(number);
    }
    return true;
  }

  private properties(holder: object, keys: readonly string[]): void {
    this.writer.uint(keys.length);
    for (const key of keys) {
      writeText(this.writer, key);
      try {
        this.value(dataAt(holder, key));
      } catch (error) {
        throw Refusal.under(propertyStep(key), error);
      }
    }
  }

  private instance(value: object, prototype: object): void {
    const { writer } = this;
    const kind = kinds.get(prototype) ?? foreignKind(prototype);
    if (kind === "Array" && Array.isArray(value)) return this.array(value);
    if (kind === "Object") {
      writer.byte(Tag.object);
      return this.properties(value, namesOf(value));
    }
    if (kind === "Map") return this.map(genuine(value, () => Map.prototype.entries.call(value)));
    if (kind === "Set") return this.set(genuine(value, () => Set.prototype.values.call(value)));
    if (ArrayBuffer.isView(value)) return this.view(value, prototype, kind);
    const error = ERRORS.findIndex(({ name }) => name === kind);
    if (error >= 0) return this.error(value, error);
    this.leaf(value, prototype, kind);
  }

  private array(array: readonly unknown[]): void {
    const { writer } = this;
    const { length } = array;
    const keys = namesOf(array);
    // Indices come first, and then `length`.
    const regular = keys.length === length + 1 && keys[length] === "length";
    writer.byte(regular ? Tag.array : Tag.keyedArray);
    writer.uint(length);
    if (!regular) return this.properties(array, keys.toSpliced(keys.indexOf("length"), 1));
    let index = 0;
    try {
      for (; index < length; index++) this.value(dataAt(array, index));
    } catch (error) {
      throw Refusal.under(`[${index}]`, error);
    }
  }

  private map(iterator: Iterable<[unknown, unknown]>): void {
    const entries = [...iterator];
    this.writer.byte(Tag.map);
    this.writer.uint(entries.length);
    let index = 0;
    for (const [key, value] of entries) {
      let inKey = true;
      try {
        this.value(key);
        inKey = false;
        this.value(value);
      } catch (error) {
        throw Refusal.under(inKey ? `.keys()[${index}]` : entryStep(key, index), error);
      }
      index++;
    }
  }

  private set(iterator: Iterable<unknown>): void {
    const items = [...iterator];
    this.writer.byte(Tag.set);
    this.writer.uint(items.length);
    let index = 0;
    try {
      for (; index < items.length; index++) this.value(items[index]);
    } catch (error) {
      throw Refusal.under(`.values()[${index}]`, error);
    }
  }

  private view(view: ArrayBufferView, prototype: object, kind: string | undefined): void {
    const { writer } = this;
    const index = VIEWS.findIndex(({ name }) => name === kind);
    if (index < 0 && prototype !== NodeBuffer?.prototype) throw refuseInstance(prototype);
    const length = view.byteLength / (VIEWS[index]?.BYTES_PER_ELEMENT ?? 1);
    const indices = kind === "DataView" ? 0 : length;
    if (indices <= MAX_SEARCHED) refuseExtra(namesOf(view)[indices]);
    if (index < 0) {
      // A Buffer is often a part of a pool, whose other bytes belong to other code.
      writer.byte(Tag.buffer);
      return writer.bytes(new Uint8Array(view.buffer, view.byteOffset, length));
    }
    writer.byte(Tag.view);
    writer.byte(index);
    writer.uint(view.byteOffset);
    writer.uint(length);
    try {
      this.value(view.buffer);
    } catch (error) {
      throw Refusal.under(".buffer", error);
    }
  }

  private error(error: object, index: number): void {
    const keys = namesOf(error);
    refuseExtra(keys.find((key) => !ERROR_KEYS.includes(key)));
    this.writer.byte(Tag.error);
    this.writer.byte(index);
    this.writer.uint(keys.length);
    for (const key of keys) {
      this.writer.byte(ERROR_KEYS.indexOf(key));
      try {
        // In some engines every error's stack is a getter.
        this.value(key === "stack" ? Reflect.get(error, key) : dataAt(error, key, true));
      } catch (thrown) {
        throw Refusal.under(`.${key}`, thrown);
      }
    }
  }

  /** An object that holds no other. */
  private leaf(value: object, prototype: object, kind: string | undefined): void {
    const { writer } = this;
    if (kind === "Date") {
      writer.byte(Tag.date);
      writer.float(genuine(value, () => Date.prototype.getTime.call(value)));
    } else if (kind === "RegExp") {
      const pattern = value as RegExp;
      const [source, flags, lastIndex] = genuine(
        value,
        () => [pattern.source, pattern.flags, pattern.lastIndex] as const,
        1,
      );
      writer.byte(Tag.regExp);
      writeText(writer, source);
      writer.string(flags);
      writer.float(lastIndex);
    } else if (kind === "ArrayBuffer") {
      const buffer = value as ArrayBuffer;
      if (genuine(value, () => buffer.resizable)) throw new Refusal("a resizable ArrayBuffer");
      writer.byte(Tag.arrayBuffer);
      writer.bytes(genuine(value, () => new Uint8Array(buffer)));
    } else if (kind === "Boolean" || kind === "Number" || kind === "String" || kind === "BigInt") {
      const own = kind === "String" ? Number(Reflect.get(value, "length")) + 1 : 0;
      writer.byte(Tag.boxed);
      this.value(genuine(value, (): unknown => value.valueOf(), own));
    } else throw refuseInstance(prototype);
  }
}

/** A built-in class of another realm, as a test runner's sandbox has, is known by its name. */
function foreignKind(prototype: object): string | undefined {
  const name = classNameOf(prototype);
  if (!name || !Function.prototype.toString.call(prototype.constructor).endsWith("{ [native code] }")) return undefined;
  kinds.set(prototype, name);
  return name;
}

function namesOf(holder: object): string[] {
  const symbol = Object.getOwnPropertySymbols(holder)[0];
  if (symbol) throw Refusal.under(propertyStep(symbol), new Refusal("a property with a symbol for its key"));
  return Object.getOwnPropertyNames(holder);
}

/** Runs no getter. */
function dataAt(holder: object, key: string | number, mayBeHidden = false): unknown {
  const property = Object.getOwnPropertyDescriptor(holder, key);
  if (!property || !("value" in property)) throw new Refusal(property?.get ? "a getter" : "a setter");
  if (!property.enumerable && !mayBeHidden) throw new Refusal("a property that is not enumerable");
  return property.value;
}

function refuseExtra(key: string | undefined): void {
  if (key === undefined) return;
  const refusal = new Refusal("a property added to a built-in object", "keep it in a plain object");
  throw Refusal.under(propertyStep(key), refusal);
}

/** Reads a built-in object that has no more than the `own` properties of its class. */
function genuine<T>(value: object, read: () => T, own = 0): T {
  refuseExtra(namesOf(value)[own]);
  try {
    return read();
  } catch {
    throw new Refusal("a proxy, an imitation of a built-in object or a detached buffer");
  }
}
