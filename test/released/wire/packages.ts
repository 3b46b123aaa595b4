// The packages of docs/wire-packages.md, in version 1.
import { Reader } from "./bytes.js";

const conversationKinds = ["event", "ack", "request", "proposal", "grant", "probe", "gone", "drop", "abandon"] as const;
const streamKinds = ["open", "chunk", "end", "abort", "read", "refuse", "probe"] as const;

export interface Package {
  /** A stream's ack is called `read` here. */
  readonly kind: (typeof conversationKinds | typeof streamKinds)[number];
  readonly tag: number;
  /** The id, in the package that opens a conversation or a stream. */
  readonly id?: string | undefined;
  /** How many events, or packages of a stream, the sender has taken. */
  readonly taken: number;
  readonly wants?: boolean;
  readonly lag?: number;
  readonly advice?: number;
  /** The fields that must not vary with timing. */
  readonly content?: object;
}

/** A link also tells that its sender is closing, or has restarted. */
export type Delivery = Package | "end" | "restarted";

/** Nothing for an unknown kind, which a released agent ignores. */
export function readPackage(buffer: Buffer): Package | undefined {
  const reader = new Reader(buffer);
  const first = reader.u8();
  return (first & 15) === 15 ? ofStream(first >> 4, reader) : ofConversation(first, reader);
}

function ofConversation(first: number, reader: Reader): Package | undefined {
  const kind = conversationKinds[first & 15];
  if (!kind) return undefined;
  const [tag, sequence, taken] = [reader.u48(), reader.uint(), reader.uint()];
  const header = { kind, tag, taken, wants: (first & 128) > 0 };
  const guarded = (first & 32) > 0;
  const event = () => ({
    sequence,
    taken,
    pass: (first & 16) > 0,
    guarded,
    label: reader.u32(),
    slots: Object.fromEntries(
      reader.list(() => [reader.string(), reader.list(() => [reader.string(), reader.uint()])]),
    ),
    payload: reader.rest().toString("hex"),
  });
  switch (kind) {
    case "event": {
      if (!(first & 64)) return { ...header, content: event() };
      const id = reader.string();
      const opening = { protocol: reader.string(), fingerprint: reader.string(), role: reader.string() };
      return { ...header, id, content: { ...opening, ...event() } };
    }
    case "request":
      return { ...header, content: { taken, waited: reader.uint() } };
    case "proposal":
      return { ...header, content: { waited: reader.uint(), ...event() } };
    case "grant":
      return { ...header, content: { guarded } };
    case "abandon":
      return { ...header, content: { guarded, ...cause(reader) } };
    case "gone":
    case "drop":
      return { ...header, content: {} };
    default:
      return header;
  }
}

function ofStream(number: number, reader: Reader): Package | undefined {
  const kind = streamKinds[number];
  if (!kind) return undefined;
  const header = { kind, tag: reader.u48(), taken: 0 };
  switch (kind) {
    case "open":
      return { ...header, id: reader.string(), content: { topic: reader.string(), to: reader.list(reader.string) } };
    case "chunk":
    case "end":
      return { ...header, lag: reader.uint(), content: { bytes: reader.rest().toString("hex") } };
    case "read":
      return { ...header, taken: reader.uint(), advice: reader.uint() };
    case "abort":
    case "refuse":
      return { ...header, content: cause(reader) };
    default:
      return header;
  }
}

/** The detail of an abort is the program's own. Any other is wording, which may change. */
function cause(reader: Reader) {
  const [reason, blame, detail] = [reader.string(), reader.u8(), reader.string()];
  return { reason, blame, detail: reason === "aborted" ? detail : "", role: reader.left > 0 ? reader.string() : "" };
}
