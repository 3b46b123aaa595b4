// A role whose code a test can see being called.
import type { Machine } from "../../machine/machine.js";
import { machineName } from "../../machine/step.js";
import { assemble, moveHandlers } from "../host/assemble.js";
import { isOutside } from "../host/handles/outside.js";
import { codeOf, type AnyRole, type Callback } from "../host/role.js";

/** Makes one call of a role's code, and gives what the agent is to see of it. `place` names that code. */
export type Around = (call: () => unknown, place: string) => unknown;

/** The same role, except that its code is called through `around`, and that `standIn` makes its `outside` choices. */
export function watched(role: AnyRole, machines: readonly Machine[], around: Around, standIn: () => AnyRole): AnyRole {
  const code = codeOf(role);
  const substitute = code.program.outside && codeOf(standIn());
  return assemble(machines, (machine) => {
    const part = code.of(machine);
    const wrap = (key: string, callback: Callback | undefined): Callback | undefined =>
      callback && ((...context) => around(() => callback(...context), `${key} of ${machineName(machine)}`));
    const hooks = (["init", "end", "returned", "dropped", "grant"] as const).map(
      (key) => [key, wrap(key, part.callback(key))] as const,
    );
    const observers = (["on", "sent", "decided", "picked"] as const).map((kind) => {
      const get = (_: object, key: string): unknown => wrap(`${kind}.${key}`, part.callback(key, kind));
      return [kind, new Proxy({}, { get })] as const;
    });
    return {
      ...moveHandlers(machine, (key) => {
        const handler = part.callback(key);
        return isOutside(handler) ? substitute?.of(machine).callback(key) : wrap(key, handler);
      }),
      ...Object.fromEntries(hooks),
      ...Object.fromEntries(observers),
    };
  });
}
