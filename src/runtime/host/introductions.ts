// The roles that a conversation's first message introduces, read before the conversation exists.
import { memberKey } from "../../machine/keys.js";
import { slotOfCaller } from "../../machine/slot.js";
import { unlessMalformed, type Reader } from "../bytes.js";
import { readTold } from "../core/events.js";
import { senderIdentity } from "../core/late-roles.js";
import { readHead } from "../core/regions/packages.js";
import type { LoadedReceive, Program } from "../program/program.js";
import type { Invitation } from "./admission.js";

/** `event` is what follows the opening. One that cannot be read introduces nobody, and fails once it is taken. */
export function introducedBy(program: Program, from: string, event: Reader): Invitation["roles"] {
  const { protocol, joinsDeep } = program.root.source;
  // Code of the first release does not say whether it may be an inner call's roles that are told.
  if (joinsDeep || protocol.outline === undefined) return {};
  const told = unlessMalformed(() => toldBy(program, from, event.fork()));
  return Object.fromEntries(
    protocol.roles.flatMap(({ name, least }) => {
      const agents = told?.get(name);
      const value = least === undefined ? agents?.[0] : agents;
      return value === undefined ? [] : [[memberKey(name), value]];
    }),
  );
}

/** By the slots of the outermost call. */
function toldBy({ root, late, regions }: Program, from: string, body: Reader): Map<string, readonly string[]> {
  if (late) senderIdentity(body);
  if (regions) readHead(body, from, "");
  const receive = root.joining.receives?.get(body.u32());
  if (!receive?.from) return new Map();
  const slots = new Map(readTold(receive, body));
  // A sender with this agent's own role has just handed that over.
  const { name } = receive.from;
  if (!slots.has(name) && (receive.push.length > 0 || name !== root.source.role)) slots.set(name, [from]);
  return callersOf(root.source.protocol.name, receive).reduceRight(
    (inner, caller) =>
      new Map(
        [...inner].flatMap(([slot, agents]) => {
          const outer = slotOfCaller(slot, caller);
          return outer === undefined ? [] : [[outer, agents] as const];
        }),
      ),
    slots,
  );
}

/** The protocols of the calls around the one that the message is in, outermost first. */
function callersOf(outermost: string, { push }: LoadedReceive): string[] {
  return [outermost, ...push.map(({ callee }) => callee.source.protocol.name)].slice(0, -1);
}
