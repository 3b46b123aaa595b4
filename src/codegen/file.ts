// One generated file: payload types, each role's handlers, and the machines that they run on.
import {
  IndentationText,
  NewLineKind,
  Project,
  StructureKind,
  VariableDeclarationKind,
  type StatementStructures,
} from "ts-morph";
import { hasDeadline } from "../joint/graph.js";
import { memberKey } from "../machine/keys.js";
import { Machines } from "../projection/machines.js";
import { capitalised } from "../projection/naming.js";
import type { Projection } from "../projection/projection.js";
import { EarlyEndings } from "./early-endings.js";
import { requirements } from "./features.js";
import { history } from "./history.js";
import { Identifiers, uncapitalised } from "./identifiers.js";
import { inOrder, partSuffix, PayloadTypes, unindented } from "./payload-types.js";
import { failingModules, interruptibleProtocols } from "./regions.js";
import { roleStatements, stuckModules, type RoleContext } from "./role.js";
import { fill } from "./templates.js";
import { bracket, commentText, docComment, key, literal } from "./text.js";
import { laterVariants, variantsOf } from "./variants.js";

export function generateFile(projection: Projection, origin: string): string {
  const { modules } = projection;
  const machines = new Machines(projection);
  const { catalogue } = machines;
  for (const module of modules) machines.of(module);
  // Opening a declared type brings in those that it mentions.
  for (const open of catalogue.types.values()) open();

  const [values, types] = [new Identifiers(), new Identifiers()];
  const variants = variantsOf(modules);
  const firsts = variants.map(([first]) => first);
  const declared = new Set(firsts.map(({ protocol }) => protocol));
  const protocols = new Map(
    [...declared].map((protocol) => [protocol, values.claim(catalogue.protocol(protocol).name)]),
  );
  const factories = new Map(
    firsts.map(({ name, protocolName, role }) => [name, values.claim(protocolName + capitalised(role.name))]),
  );

  const constants = new Map<unknown, string>();
  const data: (() => string)[] = [];
  const constant = (
    value: unknown,
    wanted: string,
    type: string,
    text = (lead: number) => literal(value, constants, lead),
  ): void => {
    const name = values.claim(uncapitalised(wanted));
    constants.set(value, name);
    data.push(() => `const ${name}: ${type} = ${text(name.length + type.length + 8)};`);
  };
  for (const type of inOrder(catalogue.types.keys())) {
    const open = catalogue.type(type);
    const body = catalogue.type(type.type);
    const text = (lead: number): string => `() => (${constants.get(body) ?? literal(body, constants, lead + 8)})`;
    constant(open, `${type.scope ?? ""}${capitalised(type.name)}${partSuffix(type)}Type`, "psc.PayloadType", text);
  }
  for (const message of inOrder(catalogue.messages.keys()))
    constant(catalogue.message(message), `${message.scope ?? ""}${capitalised(message.name)}Message`, "psc.Message");
  for (const protocol of declared) {
    const made = catalogue.protocol(protocol);
    constant(made, `${made.name}Protocol`, "psc.Protocol");
  }
  for (const module of firsts) constant(machines.of(module), `${factories.get(module.name)}Machine`, "psc.Machine");
  for (const [variant, root] of laterVariants(firsts, machines)) {
    const machine = machines.of(variant);
    const place = `In${capitalised(root.protocolName)}`;
    if (!constants.has(machine.protocol))
      constant(machine.protocol, `${variant.protocolName}${place}Protocol`, "psc.Protocol");
    constant(machine, `${factories.get(variant.name)}${place}Machine`, "psc.Machine");
  }

  const payloads = new PayloadTypes(catalogue, types);
  const context: RoleContext = {
    machines,
    payloads,
    seen: history(projection, "all"),
    heard: history(projection, "received"),
    early: new EarlyEndings(machines),
    types,
    factories,
    constants,
    interruptible: interruptibleProtocols(projection),
    failing: failingModules(machines),
    stuck: stuckModules(machines),
    deadlines: [...protocols.keys()].some(({ nodes }) => nodes.some(hasDeadline)),
  };
  const roles = variants.map((ofRole) => roleStatements(ofRole, context));
  // Types come first, for the reader. The functions must follow the machines that they are made from.
  const texts = [
    ...roles.flatMap((role) => role.types),
    requirements(new Set(modules.map(({ protocol }) => protocol)), catalogue),
    ...data.map((text) => text()),
    ...roles.map((role) => role.factory),
  ];
  const header = fill("header.txt", { origin: commentText(origin).replaceAll("\n", " ") });
  const head = printed([header, ...payloads.declarations()]);
  const statements: StatementStructures[] = [];
  const members = new Map([...protocols.keys()].map((protocol) => [protocol, new Array<string>()]));
  for (const { name, protocol, role } of firsts)
    members.get(protocol)?.push(`${key(memberKey(role.name))}: ${factories.get(name)}`);
  for (const [protocol, name] of protocols) {
    const object = bracket("{", members.get(protocol) ?? [], ",", "}", name.length + 26);
    statements.push({
      kind: StructureKind.VariableStatement,
      leadingTrivia: `\n${docComment(protocol.declaration.doc)}`,
      isExported: true,
      declarationKind: VariableDeclarationKind.Const,
      declarations: [{ name, initializer: unindented(`${object} as const`) }],
    });
  }
  return `${[head, ...texts, printed(statements)]
    .map((text) => text.trim())
    .filter(Boolean)
    .join("\n\n")}\n`;
}

let project: Project | undefined;

/** ts-morph parses all that it prints, so the machines, which are most of a file, do not go through it. */
function printed(statements: (StatementStructures | string)[]): string {
  const manipulationSettings = { indentationText: IndentationText.TwoSpaces, newLineKind: NewLineKind.LineFeed };
  project ??= new Project({ useInMemoryFileSystem: true, skipLoadingLibFiles: true, manipulationSettings });
  const file = project.createSourceFile("generated.ts", { statements });
  const text = file.getFullText();
  file.forget();
  return text.replace(/\n{3,}/g, "\n\n");
}
