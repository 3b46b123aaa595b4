// Keys as text. The prefix gives the version, and keeps a secret key from being taken for a public one.
import { fromBase64, KeyPair, randomBytes, toBase64 } from "./primitives.js";
import { KEY_BYTES } from "./sizes.js";

/** An agent's identity. */
export interface AgentKey {
  /** For rosters. */
  readonly publicKey: string;
  /** Whoever has this can pass as the agent. */
  readonly secretKey: string;
}

const PUBLIC = "psc1-public-";
const SECRET = "psc1-secret-";

export function generateKey(): AgentKey {
  const secret = randomBytes(KEY_BYTES);
  return { publicKey: publicText(new KeyPair(secret).publicKey), secretKey: SECRET + toBase64(secret) };
}

export function publicText(key: Uint8Array): string {
  return PUBLIC + toBase64(key);
}

export function publicBytes(text: unknown): Uint8Array | undefined {
  return decode(text, PUBLIC);
}

export function keyPairOf(secretKey: unknown): KeyPair | undefined {
  const secret = decode(secretKey, SECRET);
  return secret && new KeyPair(secret);
}

/** For messages that quote a file. */
export function withoutSecrets(text: string): string {
  return text.replace(/(psc1-secret-)[\w-]+/gi, "$1…");
}

export function isSecret(text: unknown): boolean {
  return typeof text === "string" && text.includes(SECRET);
}

function decode(text: unknown, prefix: string): Uint8Array | undefined {
  if (typeof text !== "string" || !text.startsWith(prefix)) return undefined;
  const digits = text.slice(prefix.length);
  if (!/^[\w-]{43}$/.test(digits)) return undefined;
  const bytes = fromBase64(digits);
  // One spelling for each key, so that equal keys are equal as text.
  return toBase64(bytes) === digits ? bytes : undefined;
}
