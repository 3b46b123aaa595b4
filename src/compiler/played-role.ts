// One role of a checked file, as machines that an agent can play with no generated code.
import { suggest } from "../diagnostics/suggest.js";
import type * as joint from "../joint/model.js";
import type { Machine, Message } from "../machine/machine.js";
import { Machines } from "../projection/machines.js";
import type { Compilation } from "./compile.js";
import { projectionOf } from "./projection.js";
import { allStartable, startable } from "./startable.js";
import { UsageError } from "./usage-error.js";

export interface Played {
  readonly machines: readonly Machine[];
  /** The machines' messages as they were declared, with their comments and the names of their types. */
  readonly declared: ReadonlyMap<Message, joint.Message>;
}

export interface PlayedRole extends Played {
  /** That of the started protocol. It is the first of `machines`. */
  readonly own: Machine;
  readonly doc: string | undefined;
}

/** Without `protocol`, the role is that of the first protocol that has it. */
export function playedRole(compilation: Compilation, role: string, protocol?: string): PlayedRole {
  const projection = projectionOf(compilation);
  const named = startable(compilation, protocol);
  const protocols = protocol === undefined ? allStartable(compilation) : [named];
  const modules = protocols.flatMap((one) => projection.modules.filter((module) => module.protocol === one));
  const module = modules.find((one) => one.role.name === role.normalize("NFC"));
  if (!module) {
    const names = [...new Set(modules.map((one) => one.role.name))];
    const where = protocols.length === 1 ? named.name : compilation.source.path;
    throw new UsageError(`${where} has no role ${role}; try ${suggest(role, names) ?? names.join(" or ")}`);
  }
  const all = new Machines(projection);
  const machines = all.played(module).map((played) => all.of(played));
  return { machines, declared: declaredIn(all), own: all.of(module), doc: module.protocol.declaration.doc };
}

/** All the roles of one protocol, or of the file. */
export function playedRoles(compilation: Compilation, protocol?: string): Played {
  const projection = projectionOf(compilation);
  const only = protocol === undefined ? undefined : startable(compilation, protocol);
  const all = new Machines(projection);
  const modules = projection.modules.filter((module) => module.protocol === (only ?? module.protocol));
  const machines = [...new Set(modules.flatMap((module) => all.played(module)))].map((played) => all.of(played));
  return { machines, declared: declaredIn(all) };
}

function declaredIn({ catalogue }: Machines): Played["declared"] {
  return new Map(Array.from(catalogue.messages, ([declared, message]) => [message, declared]));
}
