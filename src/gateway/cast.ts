// The agents that a request names: for the roles of a new conversation, or for a pick.
import { memberKey } from "../machine/keys.js";
import type { Machine } from "../machine/machine.js";
import { castOf } from "../runtime/host/cast.js";
import { isName, MAX_NAME_BYTES } from "../runtime/link/switchboard.js";

/** Gives the roles as the agent takes them, or throws. */
export function readCast(own: Machine, roles: Readonly<Record<string, unknown>>, self: string): object {
  const cast = Object.fromEntries(Object.entries(roles).map(([name, agents]) => [memberKey(name), agents]));
  const fault = faultInNames(castOf(own, cast, self).flat());
  if (fault !== undefined) throw new RangeError(fault);
  return cast;
}

/** The runtime would find it only on writing to that agent, and abandon the conversation. */
export function faultInNames(names: readonly unknown[]): string | undefined {
  const areNames = names.every((name) => typeof name === "string" && isName(name));
  return areNames ? undefined : `an agent's name must be text of 1 to ${MAX_NAME_BYTES} bytes`;
}
