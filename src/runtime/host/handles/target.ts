// How a caller names a conversation: by its id, or by the key that it was started with.
import type { Machine } from "../../../machine/machine.js";
import { machineName } from "../../../machine/step.js";
import { mixes, versionOf } from "../../version/version.js";

export const MAX_KEY_LENGTH = 256;

export type Target = string | { readonly key: string };

/** Stores keep keys as text, which can hold neither NUL nor half of a surrogate pair. */
export function checkKey(key: unknown): asserts key is string {
  if (typeof key !== "string") throw new TypeError(`key must be a string, but is of type ${typeof key}`);
  if (key.length === 0 || key.length > MAX_KEY_LENGTH)
    throw new RangeError(`key must have 1 to ${MAX_KEY_LENGTH} characters, but has ${key.length}`);
  if (!key.isWellFormed() || key.includes("\0")) throw new RangeError("key must be well-formed text with no NUL");
}

/** Each role has keys of its own. */
export function keyWithRole(machine: Machine, key: string): string {
  return `${machineName(machine)} ${key}`;
}

export function checkTarget(target: unknown): asserts target is Target {
  if (typeof target === "string") return;
  if (typeof target !== "object" || !target || !("key" in target))
    throw new TypeError("attach takes a conversation's id, or { key }");
  checkKey(target.key);
}

/** A handle has the types of the role that was given, so that must be the one that is played, in a version that mixes. */
export function checkRole(id: string, played: Machine, given: Machine): void {
  if (machineName(played) !== machineName(given))
    throw new TypeError(`the conversation ${id} is played as ${machineName(played)}, not as ${machineName(given)}`);
  if (!mixes(versionOf(played.protocol), versionOf(given.protocol)))
    throw new TypeError(`the conversation ${id} is played with another version of ${played.protocol.name}`);
}
