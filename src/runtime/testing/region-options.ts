// How a test says what the stand-ins are to do to regions.
import { memberKey } from "../../machine/keys.js";
import type { Protocol } from "../../machine/machine.js";
import { checkNumber } from "../quantities.js";
import type { InterruptPlan } from "./interruptions.js";

/** `true` tries in every run, and `false` in none. An object tries in every run, and says who and when. */
type Disruption<Role> = boolean | { readonly role?: Role; readonly after?: number };

export interface RegionOptions<Role extends string = string> {
  /** Whether the stand-ins interrupt, or are so slow that a timer does. By default in about half of the runs. `after` counts the events in regions. */
  readonly interrupts?: Disruption<Role>;
  /** Whether a stand-in fails in a region that handles that. By default in some of the runs. `after` counts the events at which one could. */
  readonly failures?: Disruption<Role>;
}

/** The option, with its role as the specification spells it. */
export function planOf(option: keyof RegionOptions, options: RegionOptions, protocol: Protocol): InterruptPlan {
  const given = options[option];
  if (given === undefined || typeof given === "boolean") return given;
  if (typeof given !== "object" || !given) throw new TypeError(`${option} must be true, false or { role, after }`);
  const { after } = given;
  const role = protocol.roles.find(({ name }) => memberKey(name) === given.role)?.name;
  if (role === undefined && given.role !== undefined)
    throw new RangeError(`${protocol.name} has no role ${given.role}`);
  if (after !== undefined)
    checkNumber(`${option}.after`, after, "a whole number from 0", (count) => Number.isInteger(count) && count >= 0);
  return { role, after };
}
