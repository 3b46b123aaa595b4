// The protocols and messages that machines refer to, each made once.
import type * as joint from "../joint/model.js";
import { withCallees } from "../joint/properties.js";
import { hasRegions } from "../joint/regions.js";
import type { Message, Protocol } from "../machine/machine.js";
import { fingerprint, outline, type NameOf } from "./fingerprint.js";
import type { Module } from "./position.js";
import { TypeCatalogue } from "./type-catalogue.js";

export class Catalogue extends TypeCatalogue {
  readonly protocols = new Map<joint.Protocol, Protocol>();
  readonly messages = new Map<joint.Message, Message>();
  private readonly names: ReadonlyMap<joint.Protocol, string>;

  constructor(modules: readonly Module[]) {
    super();
    this.names = new Map(modules.map(({ protocol, protocolName }) => [protocol, protocolName]));
  }

  protocol(protocol: joint.Protocol): Protocol {
    const nameOf = (named: joint.Protocol): string => this.names.get(named) ?? named.name;
    const known = this.protocols.get(protocol) ?? {
      name: nameOf(protocol),
      fingerprint: protocol.startable ? fingerprint(protocol, nameOf) : undefined,
      roles: protocol.roles.map(({ name, size, service, late }) => ({
        name,
        least: size,
        service: service || undefined,
        ...(late && { late }),
      })),
      ...(protocol.startable && this.version(protocol, nameOf)),
      ...(protocol.startable && hasRegions(withCallees([protocol])) && { regions: true }),
    };
    this.protocols.set(protocol, known);
    return known;
  }

  private version(protocol: joint.Protocol, nameOf: NameOf): Pick<Protocol, "outline" | "messages"> {
    const { digest, messages } = outline(protocol, nameOf);
    const entries = messages.map(([name, sent]) => [name, sent.map((message) => this.message(message))] as const);
    return { outline: digest, messages: Object.fromEntries(entries) };
  }

  message(message: joint.Message): Message {
    const known = this.messages.get(message) ?? {
      name: message.name,
      payload: this.type({ kind: "record", fields: message.fields }),
      ...(message.stream && { stream: true }),
    };
    this.messages.set(message, known);
    return known;
  }
}
