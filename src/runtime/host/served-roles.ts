// The roles that an agent is ready to play in conversations that others open.
import type { Machine } from "../../machine/machine.js";
import { machineName } from "../../machine/step.js";
import type { Cause } from "../abandonment.js";
import type { Opening } from "../core/packages.js";
import type { LiveConversation } from "./live-conversation.js";

export interface ServedRole {
  readonly machine: Machine;
  /** It is for one conversation only. */
  readonly once: boolean;
  take(id: string, from: string): LiveConversation;
  /** The agent is closing. */
  cancel?(): void;
}

export class ServedRoles {
  /** By protocol and role. Those for one conversation come first, in the order made. */
  private readonly protocols = new Map<string, Map<string, ServedRole[]>>();

  constructor(private readonly agent: string) {}

  add(served: ServedRole): void {
    const name = machineName(served.machine);
    if (!served.machine.joins) throw new TypeError(`no message can be the first to reach ${name}; use start`);
    const { protocol, role } = served.machine;
    const roles = this.protocols.get(protocol.name) ?? new Map<string, ServedRole[]>();
    const queue = roles.get(role) ?? [];
    const standing = queue.at(-1)?.once === false;
    const differs = queue.at(-1)?.machine.protocol.fingerprint !== protocol.fingerprint;
    const advice = differs ? ", in another version; stop that service first, and its conversations will go on" : "";
    if (standing && !served.once) throw new Error(`${this.agent} already serves ${name}${advice}`);
    queue.splice(queue.length - Number(standing), 0, served);
    this.protocols.set(protocol.name, roles.set(role, queue));
  }

  withdraw(served: ServedRole): void {
    const { protocol, role } = served.machine;
    const queue = this.protocols.get(protocol.name)?.get(role) ?? [];
    if (queue.includes(served)) queue.splice(queue.indexOf(served), 1);
  }

  has(protocol: string, role: string): boolean {
    return this.protocols.get(protocol)?.get(role)?.[0] !== undefined;
  }

  find({ protocol, fingerprint }: Opening, role: string): ServedRole | Cause {
    const { agent } = this;
    const served = this.protocols.get(protocol)?.get(role)?.[0];
    if (!served) return { reason: "refused", agent, detail: `it does not serve ${protocol}.${role}` };
    if (served.machine.protocol.fingerprint === fingerprint) return served;
    return { reason: "version", agent, detail: "generate all sides from the same specification" };
  }

  close(): void {
    const all = [...this.protocols.values()].flatMap((roles) => [...roles.values()].flat());
    this.protocols.clear();
    for (const served of all) served.cancel?.();
  }
}
