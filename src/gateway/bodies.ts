// Reads the JSON bodies of requests, within a limit for each and one for all.
import type { IncomingMessage } from "node:http";
import { textOf } from "../runtime/abandonment.js";
import { isObject, noField } from "./json-payload.js";
import { sizeText, type Limits } from "./limits.js";
import { invalid, Problem } from "./problem.js";

/** So much of each body is not counted, so that large ones cannot keep small ones out. */
const FREE_BYTES = 2 ** 16;

const decoder = new TextDecoder("utf-8", { fatal: true });

export type Body = Readonly<Record<string, unknown>>;

export class Bodies {
  private held = 0;

  constructor(private readonly limits: Limits) {}

  /** The body counts as held until `use` is over. No body at all is `{}`. */
  async read<T>(incoming: IncomingMessage, fields: readonly string[], use: (body: Body) => Promise<T>): Promise<T> {
    const { limits } = this;
    let counted = 0;
    const count = (size: number): void => {
      this.checkSize(size);
      const more = Math.max(0, size - FREE_BYTES) - counted;
      if (more > 0 && this.held + more > limits.bodies)
        throw new Problem("busy", `The requests under way hold ${sizeText(limits.bodies)}, which is the limit.`);
      this.held += more;
      counted += more;
    };
    try {
      this.checkSize(Number(incoming.headers["content-length"] ?? 0));
      return await use(parse(incoming, await bytesOf(incoming, count), fields));
    } finally {
      this.held -= counted;
    }
  }

  private checkSize(size: number): void {
    if (size > this.limits.body)
      throw new Problem("too-large", `The body is larger than the limit of ${sizeText(this.limits.body)}.`);
  }
}

async function bytesOf(incoming: IncomingMessage, count: (size: number) => void): Promise<Buffer> {
  // One buffer, since a list of chunks of a byte each would take a hundred times their size.
  let bytes = Buffer.alloc(0);
  let size = 0;
  try {
    // A refusal still needs the connection.
    for await (const chunk of incoming.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      count(size + chunk.length);
      if (size + chunk.length > bytes.length) bytes = Buffer.concat([bytes], Math.max(size + chunk.length, 2 * size));
      size += chunk.copy(bytes, size);
    }
  } catch (error) {
    throw error instanceof Problem ? error : new Problem("malformed", "The body was cut short.");
  }
  return bytes.subarray(0, size);
}

function parse({ headers }: IncomingMessage, bytes: Buffer, fields: readonly string[]): Body {
  if (bytes.length === 0) return {};
  if (!/^application\/json\s*(;|$)/i.test(headers["content-type"] ?? "application/json"))
    throw new Problem("media-type", 'Send the body with the header "Content-Type: application/json".');
  if ((headers["content-encoding"] ?? "identity") !== "identity")
    throw new Problem("media-type", "Send the body with no Content-Encoding.", {}, { "accept-encoding": "identity" });
  let body: unknown;
  try {
    body = JSON.parse(decoder.decode(bytes));
  } catch (error) {
    const why = error instanceof SyntaxError && !bytes.includes(0) ? `JSON: ${textOf(error)}` : "in UTF-8";
    throw new Problem("malformed", `The body is not ${why}.`);
  }
  if (!isObject(body)) throw invalid("", [], `The body must be a JSON object. Its fields are ${fields.join(", ")}.`);
  const stray = Object.keys(body).find((key) => !fields.includes(key));
  if (stray !== undefined) throw invalid(stray, [stray], `In the body, ${stray} ${noField(stray, fields)}.`);
  return body;
}

/** Null is as good as leaving the field out. */
export function optional<T>(body: Body, name: string, is: (value: unknown) => value is T, kind: string): T | undefined {
  const value = body[name] ?? undefined;
  if (value === undefined || is(value)) return value;
  throw invalid(name, [name], `${name} must be ${kind}.`);
}
