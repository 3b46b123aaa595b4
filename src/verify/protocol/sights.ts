// What each agent sees of an event.
import type { Protocol } from "../../joint/model.js";
import { eventKey } from "../../joint/print.js";
import { termsOf } from "../../joint/sets.js";
import { label, labelStem, mark, senderLabel, UNNAMED, withNotices } from "../../machine/label.js";
import { parseSlot } from "../../machine/slot.js";
import type { Projection } from "../../projection/projection.js";
import { agentsOf, includes, listOf, only, type Agents, type Names } from "../../joint/run/agents.js";
import type { Mark } from "../../joint/run/entries.js";
import type { Frame } from "./frames.js";
import type { Delivery, Occurrence, Send } from "../../joint/run/occurrences.js";

export interface Sight {
  readonly text: string;
  /** The sets of agents that it shows. */
  readonly agents: readonly Agents[];
}

export class Sights {
  private readonly protocolNames: ReadonlyMap<Protocol, string>;

  constructor(readonly projection: Projection) {
    this.protocolNames = new Map(projection.modules.map(({ protocol, protocolName }) => [protocol, protocolName]));
  }

  /** Each recipient acknowledges for itself, and so does one that gets only a notice. */
  ofSender({ transition, sends, picks, notices }: Occurrence): Sight {
    const recipients = [
      ...sends.map(({ act, to }) => `${act.message.name}=${to}`).sort(),
      ...notices.map(({ notice, to }) => `${notice.to} ${notice.label}=${to}`),
    ];
    return {
      text: `${this.protocolNames.get(transition.from.protocol)} ${eventKey(transition.event)} ${recipients.join()} ${picks.join()}`,
      agents: [
        ...[...sends, ...notices].flatMap(({ to }) => listOf(to).map(only)),
        ...picks.map(([, agents]) => agents),
      ],
    };
  }

  /**
   * Its label, the agents behind the names that its message goes to, and those that the projection tells this role.
   * A notice does not show who else is in the name that it goes to.
   */
  ofRecipient(
    { transition, sender, names }: Occurrence,
    delivery: Delivery,
    caller: Frame | undefined,
    lateRole: string | undefined,
  ): Sight {
    const { to: agent, send, notices } = delivery;
    const { protocol } = transition.from;
    const [protocolName, senderName] = [this.protocolNames.get(protocol) ?? "", transition.event.sender.text];
    const terms = send ? termsBehind(send) : new Map<string, Agents>();
    const all = [...terms.keys()].sort();
    const own = all.filter((name) => includes(terms.get(name) ?? 0n, agent));
    const base = send
      ? label(labelStem(protocolName, senderName, send.act.message.name, all), own)
      : senderLabel(protocolName, senderName);
    const text = withNotices(base, notices);
    const role = protocol.roles.find(({ name }) => includes(names.get(name) ?? 0n, agent))?.name ?? lateRole ?? "";
    const slots = [...(this.projection.needs.carried(protocol, text)?.get(role) ?? [])];
    const told = slots.map((slot) => this.holders(slot, names, caller));
    return {
      text: `${text} ${sender} ${all.map((name) => terms.get(name)).join()} ${told.join()}`,
      agents: [only(sender), ...terms.values(), ...told.map((agents) => agents ?? 0n)],
    };
  }

  ofMark({ protocol, regions, interrupted, keeper }: Mark): Sight {
    const numbers = regions.map(({ number }) => number);
    return { text: mark(this.protocolNames.get(protocol) ?? "", numbers, interrupted), agents: [only(keeper)] };
  }

  private holders(slot: string, names: Names, caller: Frame | undefined): Agents | undefined {
    const outer = parseSlot(slot);
    if (!outer) return names.get(slot);
    let distance = 0;
    for (let call = caller; call; call = call.caller)
      if (this.protocolNames.get(call.node.protocol) === outer.protocol && ++distance === outer.distance)
        return call.names.get(outer.role);
    return undefined;
  }
}

function termsBehind({ act, names }: Send): Map<string, Agents> {
  const terms = new Map<string, Agents>();
  for (const term of termsOf(act.to)) {
    const name = term.kind === "name" ? term.name.text : UNNAMED;
    terms.set(name, (terms.get(name) ?? 0n) | agentsOf(term, names));
  }
  return terms;
}
