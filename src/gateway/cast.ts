// The agents that a request names: for the roles of a new conversation, or for a pick.
import { memberKey } from "../machine/keys.js";
import type { Machine } from "../machine/machine.js";
import { castOf } from "../runtime/host/cast.js";
import { isName, NAME_RULE } from "../runtime/link/name.js";

/** Gives the roles as the agent takes them, or throws. */
export function readCast(own: Machine, roles: Readonly<Record<string, unknown>>, self: string): object {
  const cast = Object.fromEntries(Object.entries(roles).map(([name, agents]) => [memberKey(name), agents]));
  const fault = faultInNames(castOf(own, cast, self).flat());
  if (fault !== undefined) throw new RangeError(fault);
  return cast;
}

/** The runtime would find it only on writing to that agent, and abandon the conversation. */
export function faultInNames(names: readonly unknown[]): string | undefined {
  return names.every(isName) ? undefined : `an agent's ${NAME_RULE}`;
}
