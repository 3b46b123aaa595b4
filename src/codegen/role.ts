// All that a generated file declares for one role of one protocol.
import type { Protocol } from "../joint/model.js";
import { fixedRolesOf } from "../joint/roles.js";
import { DROPPED, NO_FINAL } from "../machine/ending.js";
import { memberKey } from "../machine/keys.js";
import type { Module } from "../projection/position.js";
import type { View } from "../projection/view.js";
import { callTypes } from "./call-types.js";
import { handleMembers } from "./handle-types.js";
import type { Identifiers } from "./identifiers.js";
import { groupMembers, observerMembers } from "./observer-types.js";
import { agentsType, promptMembers, type Member, type TypeContext } from "./prompt-types.js";
import { staysForRegion } from "./regions.js";
import { fill } from "./templates.js";
import { bracket, docComment, fits, generic, indent, key, objectType, quote, union } from "./text.js";
import { canEndUnstarted } from "./unstarted.js";
import type { Variants } from "./variants.js";

export interface RoleContext extends TypeContext {
  readonly types: Identifiers;
  /** The identifiers of each role's function, by its name, and of its machines. */
  readonly factories: ReadonlyMap<string, string>;
  readonly constants: ReadonlyMap<unknown, string>;
  /** Some `each` of the file has a deadline, which can cut a call short. */
  readonly deadlines: boolean;
  /** The protocols whose calls an interrupt can end, and the modules in which an agent can be dropped for its failure. */
  readonly interruptible: ReadonlySet<Protocol>;
  readonly failing: ReadonlySet<Module>;
  /** The modules that can come, themselves or in a call, to a view with neither a way on nor an ending. */
  readonly stuck: ReadonlySet<Module>;
}

export function roleStatements(variants: Variants, context: RoleContext): { types: string[]; factory: string } {
  const { machines, payloads, seen, types, factories, constants } = context;
  const [module] = variants;
  const name = factories.get(module.name) ?? "";
  const startable = module.protocol.startable;
  // The handlers of all calls are given once, to the role of the started protocol.
  const played = startable ? machines.played(module) : [module];
  const { parameters, names, defaults, inputs, calls } = callTypes(module, played, machines);
  const groups = groupMembers(variants, context);
  const groupsName = groups.length > 0 ? types.claim(`${name}Groups`) : undefined;
  const [handlersName, shapeName] = [types.claim(`${name}Handlers`), types.claim(`${name}Shape`)];
  const membersName = types.claim(`${name}Functions`);
  const isCallee = (variant: Module): boolean =>
    !variant.protocol.startable || machines.projection.automaton(variant).waiting.length > 0;
  const finals = union(variants.flatMap((variant) => endings(variant, context, isCallee(variant))));
  const before = payloads.seen(new Set(variants.flatMap((variant) => [...seen.at(variant)])));

  const members = [...promptMembers(variants, groupsName, context), ...observerMembers(variants, context), ...calls];
  const own = ["Input = unknown", "Data = Input", ...defaults];
  const head = membersName + bracket("<", [...own, ...inputs], ",", ">", membersName.length + 24);
  const interrupted = variants.some(({ protocol }) => context.interruptible.has(protocol)) ? ["psc.Interrupted"] : [];
  const hooks = generic("psc.Hooks", ["Input", "Data", before, finals, ...interrupted]);
  const flat = `${head} extends ${hooks}`;
  const declared = declare(fits(flat, 16) ? flat : `${head}\n${indent(`extends ${hooks}`)}`, members);
  // An interface could not make `init` required for some type arguments only.
  const handlers = fill("handlers.txt", {
    doc: docComment(`What an agent does as \`${module.role.name}\` in \`${module.protocol.name}\`.`),
    head: handlersName + bracket("<", own, ",", ">", handlersName.length + 24),
    members: indent(generic(membersName, ["Input", "Data", ...names])).trimStart(),
  });
  const playedNames = played.map((other) => constants.get(machines.of(other)) ?? "");
  const given = [quote(module.name), bracket("[", playedNames, ",", "]", 4)];
  // The result has `NoInfer`, or a role written inside `calls` would take `never` from data that is not yet inferred.
  const factory = fill("role.txt", {
    doc: docComment(module.role.declaration.doc ?? `Gives \`${module.name}\` its handlers.`),
    name,
    parameters: bracket("<", parameters, ",", ">", name.length + 12),
    handlers: indent(generic(handlersName, ["Input", "Data", ...names])).trimStart(),
    shape: shapeName,
    arguments: bracket("", given, ",", "", shapeName.length + 34).replaceAll("\n", "\n  "),
  });
  const shape = [
    { name: "name", type: quote(module.name) },
    ...(startable ? shapeMembers(module, played, context) : []),
  ];
  return {
    types: [...(groupsName ? [declare(groupsName, groups)] : []), declared, handlers, declare(shapeName, shape)],
    factory,
  };
}

/** As text, since ts-morph neither breaks a long head nor keeps the indentation of one that is broken. */
function declare(head: string, members: readonly Member[]): string {
  const lines = members.map(
    (member) =>
      `${indent(`${docComment(member.doc)}readonly ${key(member.name)}${member.optional ? "?" : ""}: ${member.type};`)}\n`,
  );
  return `export interface ${head} {\n${lines.join("")}}`;
}

export function stuckModules({ projection }: TypeContext["machines"]): Set<Module> {
  const { modules, automaton } = projection;
  const isStuck = ({ edges, action, ending, region, kernel }: View): boolean =>
    edges.size === 0 &&
    !action &&
    !ending &&
    !region &&
    !staysForRegion(
      kernel.map(({ position }) => position),
      projection,
    );
  const stuck = new Set(modules.filter((module) => [...automaton(module).views.values()].some(isStuck)));
  for (const callee of stuck)
    for (const { module, calls, interrupts } of automaton(callee).waiting)
      if (interrupts.size === 0 && !staysForRegion(calls, projection)) stuck.add(module);
  return stuck;
}

function endings(module: Module, context: RoleContext, asCallee: boolean): string[] {
  const { machines, deadlines, failing, stuck, early } = context;
  const { automaton } = machines.projection;
  const views = [...automaton(module).views.values()];
  const finals = views
    .filter(({ edges }) => asCallee || module.role.service || edges.size === 0)
    .map(({ ending }) => ending)
    .concat([...(asCallee ? early.ofEnd(module) : early.ofOutcome(module))]);
  const dropped = asCallee ? deadlines || failing.has(module) : machines.droppable(module);
  return [
    ...finals.filter(Boolean).sort(),
    ...(dropped ? [DROPPED] : []),
    ...(stuck.has(module) ? [NO_FINAL] : []),
  ].map(quote);
}

const unstarted: Member = {
  name: "unstarted",
  type: "{ readonly data: undefined }",
  doc: "It may be told only that it is not needed. None of its code then runs, not even `init`.",
};

function shapeMembers(module: Module, played: readonly Module[], context: RoleContext): Member[] {
  const { entry, joins } = context.machines.of(module);
  const cast = fixedRolesOf(module.protocol).map(({ name, size, declaration }) => {
    const own = name === module.role.name && size === undefined;
    return `${docComment(declaration.doc)}readonly ${key(memberKey(name))}${own ? "?" : ""}: ${agentsType(size !== undefined)}`;
  });
  const timers = played
    .flatMap((inner) => Object.values(context.machines.of(inner).views))
    .flatMap(({ moves = [], each }) => [each?.within, ...moves.map(({ after }) => after)])
    .flatMap((duration) => (duration ? [quote(duration.name)] : []));
  const callees = played.slice(1).map((callee) => `typeof ${context.factories.get(callee.name)}`);
  return [
    { name: "cast", type: entry ? objectType(cast) : "never" },
    { name: "joins", type: String(joins !== undefined) },
    { name: "final", type: union(endings(module, context, false)) },
    { name: "timer", type: union(timers.sort()) },
    ...handleMembers(played, context),
    ...(canEndUnstarted(module, context.machines) ? [unstarted] : []),
    // From these, `psc-lang/testing` reads the moves and payloads of the calls.
    ...(callees.length > 0 ? [{ name: "callee", type: union(callees) }] : []),
  ];
}
