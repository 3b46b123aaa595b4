// Payload types as JSON Schema, draft 2020-12. They describe what `json-payload.ts` reads and writes.
import type { Played } from "../compiler/played-role.js";
import type * as joint from "../joint/model.js";
import type { Message } from "../machine/machine.js";
import { NOT_FINITE, TIMESTAMP } from "./json-payload.js";
import { receivedBy, sentBy } from "./role.js";

export type Schema = Readonly<Record<string, unknown>>;

export const DIALECT = "https://json-schema.org/draft/2020-12/schema";

const DIGIT = "[A-Za-z0-9+/]";

/** What `psc schema` prints. */
export function schemaOf(played: Played): Schema {
  return { $schema: DIALECT, $defs: new Definitions(played, "#/$defs/").all };
}

/** A schema for each message that is sent or received, and for each declared type in those. */
export class Definitions {
  private readonly names = new Map<joint.Message | joint.NamedType, string>();
  private readonly taken = new Set<string>();
  readonly all: Schema;

  constructor(
    private readonly played: Played,
    private readonly prefix: string,
  ) {
    // Messages come first, so that a type of the same name is the one to give way.
    for (const message of [...sentBy(played.machines), ...receivedBy(played.machines)]) this.payloadOf(message);
    const entries: [string, Schema][] = [];
    // The loop adds the types that it meets.
    for (const [declared, name] of this.names) {
      const body = "fields" in declared ? this.record(declared.fields) : this.of(declared.type);
      entries.push([name, { title: declared.name, description: declared.declaration.doc, ...body }]);
    }
    this.all = Object.fromEntries(entries);
  }

  payloadOf(message: Message): Schema {
    const declared = this.played.declared.get(message);
    if (!declared) throw new Error(`the message ${message.name} has no declaration`);
    return this.reference(declared);
  }

  private reference(declared: joint.Message | joint.NamedType): Schema {
    let name = this.names.get(declared);
    if (name === undefined) {
      const part = "part" in declared && declared.part !== undefined ? `.${declared.part}` : "";
      const plain = safe(declared.name + part);
      const scoped = declared.scope === undefined ? plain : `${safe(declared.scope)}.${plain}`;
      name = this.taken.has(plain) ? scoped : plain;
      for (let count = 2; this.taken.has(name); count++) name = `${scoped}-${count}`;
      this.names.set(declared, name);
      this.taken.add(name);
    }
    return { $ref: this.prefix + name };
  }

  private of(type: joint.Type): Schema {
    switch (type.kind) {
      case "bool":
        return { type: "boolean" };
      case "json":
        return {};
      case "timestamp":
        return { type: "string", format: "date-time", pattern: TIMESTAMP.source };
      case "int":
        return {
          type: "integer",
          minimum: type.min ?? Number.MIN_SAFE_INTEGER,
          maximum: type.max ?? Number.MAX_SAFE_INTEGER,
        };
      case "float":
        return floatSchema(type);
      case "string":
        return { type: "string", minLength: type.min, maxLength: type.max };
      case "bytes":
        return bytesSchema(type);
      case "enum":
        return { type: "string", enum: type.values };
      case "list":
        return { type: "array", items: this.of(type.of), minItems: type.min, maxItems: type.max };
      case "map":
        return { type: "object", additionalProperties: this.of(type.of) };
      case "nullable":
        return { anyOf: [this.of(type.of), { type: "null" }] };
      case "union":
        return { oneOf: type.members.map((member) => this.of(member)) };
      case "record":
        return this.record(type.fields);
      case "named":
        return this.reference(type);
    }
  }

  private record(fields: readonly joint.Field[]): Schema {
    return objectSchema(
      Object.fromEntries(fields.map(({ name, doc, type }) => [name, { description: doc, ...this.of(type) }])),
      fields.flatMap(({ name, optional }) => (optional ? [] : name)),
    );
  }
}

export function objectSchema(properties: Schema, required: readonly string[]): Schema {
  return { type: "object", properties, ...(required.length > 0 && { required }), additionalProperties: false };
}

/** OpenAPI allows only these characters in the name of a schema. */
export function safe(name: string): string {
  return name.replace(/[^\w.]/gu, (character) => `-u${character.codePointAt(0)?.toString(16).padStart(4, "0")}`);
}

function floatSchema({ min, max }: joint.Bounds): Schema {
  const finite = { type: "number", minimum: min, maximum: max };
  const isWithin = (value: number): boolean => value >= (min ?? -Infinity) && value <= (max ?? Infinity);
  const words = NOT_FINITE.filter((word) => (min ?? max) === undefined || isWithin(Number(word)));
  return words.length === 0 ? finite : { anyOf: [finite, { type: "string", enum: words }] };
}

/** Texts of one length can hold three numbers of bytes, which their padding tells apart. */
function bytesSchema({ min = 0, max }: joint.Bounds): Schema {
  const pattern = `^(?:${DIGIT}{4})*(?:${DIGIT}{2}==|${DIGIT}{3}=)?$`;
  const text = { type: "string", contentEncoding: "base64", pattern };
  if (min === 0 && max === undefined) return text;
  const anyOf = [0, 1, 2].map((padding) => ({
    pattern: `^[^=]*${"=".repeat(padding)}$`,
    minLength: 4 * Math.ceil((min + padding) / 3),
    maxLength: max === undefined ? undefined : 4 * Math.floor((max + padding) / 3),
  }));
  return { ...text, anyOf };
}
