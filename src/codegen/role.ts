// All that a generated file declares for one role of one protocol.
import { StructureKind, type InterfaceDeclarationStructure, type StatementStructures } from "ts-morph";
import { DROPPED, NO_FINAL } from "../machine/ending.js";
import { memberKey } from "../machine/keys.js";
import type { Machines } from "../projection/machines.js";
import type { Module } from "../projection/position.js";
import type { Identifiers } from "./identifiers.js";
import { groupMembers, observerMembers } from "./observer-types.js";
import { docs } from "./payload-types.js";
import { agentsType, promptMembers, type Member, type TypeContext } from "./prompt-types.js";
import { fill } from "./templates.js";
import { bracket, docComment, generic, key, objectType, quote, union } from "./text.js";

export interface RoleContext extends TypeContext {
  readonly types: Identifiers;
  /** The identifiers of each role's function, and of its machine. */
  readonly factories: ReadonlyMap<Module, string>;
  readonly constants: ReadonlyMap<unknown, string>;
  /** Some `each` of the file has a deadline, which can cut a call short. */
  readonly deadlines: boolean;
}

export function roleStatements(module: Module, context: RoleContext): (StatementStructures | string)[] {
  const { machines, payloads, seen, types, factories, constants } = context;
  const name = factories.get(module) ?? "";
  const startable = module.protocol.startable;
  // The handlers of all calls are given once, to the role of the started protocol.
  const played = startable ? machines.played(module) : [module];
  const { parameters, names, calls } = callTypes(module, played, machines);
  const groups = groupMembers(module, context);
  const groupsName = groups.length > 0 ? types.claim(`${name}Groups`) : undefined;
  const [handlersName, shapeName] = [types.claim(`${name}Handlers`), types.claim(`${name}Shape`)];
  const called = machines.projection.automaton(module).waiting.length > 0;
  const finals = endings(module, context, called || !startable);

  const members = [...promptMembers(module, groupsName, context), ...observerMembers(module, context), ...calls];
  const handlers = declare(
    handlersName,
    members,
    `What an agent does as \`${module.role.name}\` in \`${module.protocol.name}\`.`,
  );
  handlers.typeParameters = ["Input = unknown", "Data = Input", ...names.map((parameter) => `${parameter} = never`)];
  handlers.extends = [`psc.Hooks<Input, Data, ${payloads.seen(seen.at(module))}, ${finals}>`];
  const factory = fill("role.txt", {
    doc: docComment(module.role.declaration.doc ?? `Gives \`${module.name}\` its handlers.`),
    name,
    parameters: `<${parameters.join(", ")}>`,
    handlers: `${handlersName}<${["Input", "Data", ...names].join(", ")}>`,
    shape: shapeName,
    role: quote(module.name),
    machines: bracket(
      "[",
      played.map((other) => constants.get(machines.of(other)) ?? ""),
      ",",
      "]",
      110,
    ),
  });
  const shape = [
    { name: "name", type: quote(module.name) },
    ...(startable ? shapeMembers(module, played, context) : []),
  ];
  return [...(groupsName ? [declare(groupsName, groups)] : []), handlers, declare(shapeName, shape), `\n${factory}`];
}

function declare(name: string, members: readonly Member[], doc?: string): InterfaceDeclarationStructure {
  const properties = members.map((member) => ({
    name: key(member.name),
    type: member.type,
    isReadonly: true,
    hasQuestionToken: member.optional,
    docs: docs(member.doc),
  }));
  return { kind: StructureKind.Interface, name, isExported: true, docs: docs(doc), properties };
}

/** A callee's `init` is given its caller's data, so each callee has a type parameter for its own. */
function callTypes(
  root: Module,
  played: readonly Module[],
  machines: Machines,
): { parameters: string[]; names: string[]; calls: Member[] } {
  const dataOf = new Map(played.map((module, index) => [module, index === 0 ? "Data" : `Data${index}`]));
  const callers = new Map(played.map((module) => [module, new Set<Module>()]));
  for (const caller of played) for (const { callee } of machines.framesOf(caller)) callers.get(callee)?.add(caller);
  const required = new Set(
    played.filter((module) =>
      Object.values(machines.of(module).views).some(({ moves }) => moves?.some(({ handler }) => handler)),
    ),
  );
  // A callee that is given no handlers hands its caller's data on.
  const feeders = (module: Module): Module[] => {
    const found = new Set(callers.get(module));
    for (const caller of found)
      if (caller !== root && !required.has(caller)) for (const outer of callers.get(caller) ?? []) found.add(outer);
    return played.filter((other) => found.has(other));
  };
  const feedRoot = new Set(feeders(root));
  const parameters = played.map(
    (module) =>
      `${dataOf.get(module)}${feedRoot.has(module) ? " extends Input" : ""} = ${module === root ? "Input" : "never"}`,
  );
  const entries = played.slice(1).map((module) => {
    const input = `NoInfer<${feeders(module)
      .map((caller) => dataOf.get(caller))
      .join(" | ")}>`;
    const role = generic("psc.Role", [`{ readonly name: ${quote(module.name)} }`, input, dataOf.get(module) ?? ""]);
    return `readonly ${quote(module.name)}${required.has(module) ? "" : "?"}: ${role}`;
  });
  const optional = played.slice(1).every((module) => !required.has(module));
  const doc = "The handlers of the roles that it can come to play in calls.";
  return {
    parameters: ["Input = unknown", ...parameters],
    names: [...dataOf.values()].slice(1),
    calls: entries.length > 0 ? [{ name: "calls", optional, type: objectType(entries), doc }] : [],
  };
}

function endings(module: Module, { machines, deadlines }: RoleContext, asCallee: boolean): string {
  const { automaton } = machines.projection;
  const views = [...automaton(module).views.values()];
  const finals = views
    .filter(({ edges }) => asCallee || module.role.service || edges.size === 0)
    .map(({ ending }) => ending);
  const played = machines.played(module);
  const stuck = played.some((inner) =>
    [...automaton(inner).views.values()].some(({ edges, action, ending }) => edges.size === 0 && !action && !ending),
  );
  const dropped = asCallee ? deadlines : played.some(({ positions }) => positions.some((position) => position.dropped));
  return union(
    [...finals.filter(Boolean).sort(), ...(dropped ? [DROPPED] : []), ...(stuck ? [NO_FINAL] : [])].map(quote),
  );
}

function shapeMembers(module: Module, played: readonly Module[], context: RoleContext): Member[] {
  const { entry, joins } = context.machines.of(module);
  const cast = module.protocol.roles.map(({ name, size, declaration }) => {
    const own = name === module.role.name && size === undefined;
    return `${docComment(declaration.doc)}readonly ${key(memberKey(name))}${own ? "?" : ""}: ${agentsType(size !== undefined)}`;
  });
  const timers = played
    .flatMap((inner) => Object.values(context.machines.of(inner).views))
    .flatMap(({ moves = [], each }) => [each?.within, ...moves.map(({ after }) => after)])
    .flatMap((duration) => (duration ? [quote(duration.name)] : []));
  return [
    { name: "cast", type: entry ? objectType(cast) : "never" },
    { name: "joins", type: String(joins !== undefined) },
    { name: "final", type: endings(module, context, false) },
    { name: "timer", type: union(timers.sort()) },
  ];
}
