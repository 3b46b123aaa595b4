// What an agent may be called.

/** Two names must fit in a hello. */
export const MAX_NAME_BYTES = 512;
/** It follows "a" or "an agent's". */
export const NAME_RULE = `name must be text of 1 to ${MAX_NAME_BYTES} bytes`;

export function isName(name: unknown): boolean {
  if (typeof name !== "string") return false;
  return name !== "" && name.isWellFormed() && new TextEncoder().encode(name).length <= MAX_NAME_BYTES;
}

/** For a transport, which is given the name before the agent has checked it. */
export function checkName(name: unknown): void {
  if (!isName(name)) throw new RangeError(`a ${NAME_RULE}`);
}
