// Payloads as JSON, and back. `schema.ts` describes the same values.
import { suggest } from "../diagnostics/suggest.js";
import { resolved, type PayloadField, type PayloadType } from "../machine/payload-type.js";
import { Writer } from "../runtime/bytes.js";
import { coderOf } from "../runtime/payload/codec.js";
import { define, Invalid, Limits, mismatch, within } from "../runtime/payload/coder.js";
import { tagsOf } from "../runtime/payload/declared.js";
import { emptyMap } from "../runtime/payload/map.js";

/** JSON has no numbers for these. */
export const NOT_FINITE = ["NaN", "Infinity", "-Infinity"];

/** RFC 3339, less the leap second, which no timestamp can hold. */
export const TIMESTAMP =
  /^([0-9]{4}-[0-9]{2}-[0-9]{2})[Tt]((?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9])(?:\.([0-9]+))?([Zz]|[+-](?:[01][0-9]|2[0-3]):[0-5][0-9])$/;

export function toJson(value: unknown): string {
  // The replacer is given what `toJSON` has made of a Buffer, so it looks at the original.
  return JSON.stringify(value, function (this: Record<string, unknown>, key, made: unknown) {
    const original = this[key];
    if (original instanceof Uint8Array)
      return Buffer.from(original.buffer, original.byteOffset, original.length).toString("base64");
    return typeof made === "number" && !Number.isFinite(made) ? String(made) : made;
  });
}

/** Throws `Invalid`, which has the steps to the value at fault. */
export function fromJson(type: PayloadType, json: unknown): unknown {
  const value = convert(type, json, new Limits(0));
  const [writer, limits] = [new Writer(256), new Limits(0)];
  coderOf(type).write(value, writer, limits);
  limits.reach(writer.length);
  return value;
}

/** Of a value from `JSON.parse`. */
export function isObject(json: unknown): json is Record<string, unknown> {
  return typeof json === "object" && json !== null && !Array.isArray(json);
}

/** What needs no conversion, or has the wrong shape, is left for the type's coder to judge. */
function convert(declared: PayloadType, json: unknown, limits: Limits): unknown {
  const type = resolved(declared);
  if (type === "timestamp") return dateOf(json);
  if (type === "bytes" || (typeof type === "object" && "bytes" in type)) return bytesOf(json);
  if (type === "float" || (typeof type === "object" && "float" in type)) return floatOf(json);
  if (typeof type === "string") return json;
  if ("nullable" in type) return json === null ? null : convert(type.nullable, json, limits);
  if ("union" in type) {
    const given = isObject(json) ? json[type.tag] : undefined;
    const member = type.union.find((one) => tagsOf(one, type.tag).some((tag) => tag === given));
    return member ? convert(member, json, limits) : json;
  }
  if (typeof json !== "object" || json === null) return json;
  let value: unknown = json;
  limits.enter();
  if (isObject(json)) {
    if ("fields" in type) value = recordOf(type.fields, json, limits);
    else if ("map" in type) value = mapOf(type.map, json, limits);
  } else if ("list" in type && Array.isArray(json))
    value = json.map((item, index) => inside(index, type.list, item, limits));
  limits.leave();
  return value;
}

function inside(step: string | number, type: PayloadType, json: unknown, limits: Limits): unknown {
  try {
    return convert(type, json, limits);
  } catch (error) {
    throw within(step, error);
  }
}

function mapOf(type: PayloadType, json: Record<string, unknown>, limits: Limits): unknown {
  const map = emptyMap();
  for (const [key, item] of Object.entries(json)) map[key] = inside(key, type, item, limits);
  return map;
}

/** No type checker stands behind a program here, so a misspelt optional field would be lost without a word. */
function recordOf(fields: readonly PayloadField[], json: Record<string, unknown>, limits: Limits): unknown {
  const record: Record<string, unknown> = {};
  for (const [key, item] of Object.entries(json)) {
    const field = fields.find(({ name }) => name === key);
    if (field) define(record, key, inside(key, field.type, item, limits));
    else {
      const names = fields.map(({ name }) => name);
      throw within(key, new Invalid(noField(key, names)));
    }
  }
  return record;
}

export function noField(key: string, names: readonly string[]): string {
  const meant = suggest(key, names);
  return `is not a field; ${meant === undefined ? `the fields are ${names.join(", ") || "none"}` : `try ${meant}`}`;
}

function floatOf(json: unknown): unknown {
  if (typeof json === "number" && !Number.isFinite(json)) throw new Invalid("is too large for a 64-bit float");
  return NOT_FINITE.some((word) => word === json) ? Number(json) : json;
}

/** `Buffer` skips what is not base64. */
function bytesOf(json: unknown): Uint8Array {
  if (typeof json === "string" && json.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(json))
    return Buffer.from(json, "base64");
  throw mismatch("base64 text, with padding and no line breaks", json);
}

function dateOf(json: unknown): Date {
  const [, day, time, fraction = "", zone] = (typeof json === "string" && TIMESTAMP.exec(json)) || [];
  // `Date` takes 30 February for a day in March.
  if (day === undefined || !new Date(day).toJSON()?.startsWith(day))
    throw mismatch('an RFC 3339 time with its offset, such as "2026-03-02T09:14:07Z"', json);
  return new Date(`${day}T${time}.${fraction.padEnd(3, "0").slice(0, 3)}${zone?.toUpperCase()}`);
}
