// One generated file: payload types, each role's handlers, and the machines that they run on.
import {
  IndentationText,
  NewLineKind,
  Project,
  StructureKind,
  VariableDeclarationKind,
  type StatementStructures,
} from "ts-morph";
import { memberKey } from "../machine/keys.js";
import { Machines } from "../projection/machines.js";
import { capitalised } from "../projection/naming.js";
import type { Projection } from "../projection/projection.js";
import { history } from "./history.js";
import { Identifiers, uncapitalised } from "./identifiers.js";
import { inOrder, PayloadTypes } from "./payload-types.js";
import { roleStatements, type RoleContext } from "./role.js";
import { fill } from "./templates.js";
import { bracket, commentText, docComment, key, literal } from "./text.js";

export function generateFile(projection: Projection, origin: string): string {
  const { modules } = projection;
  const machines = new Machines(projection);
  const { catalogue } = machines;
  for (const module of modules) machines.of(module);
  // Opening a declared type brings in those that it mentions.
  for (const open of catalogue.types.values()) open();

  const [values, types] = [new Identifiers(), new Identifiers()];
  const protocols = new Map([...catalogue.protocols].map(([protocol, { name }]) => [protocol, values.claim(name)]));
  const factories = new Map(
    modules.map((module) => [module, values.claim(module.protocolName + capitalised(module.role.name))]),
  );

  const constants = new Map<unknown, string>();
  const data: (() => string)[] = [];
  const constant = (value: unknown, wanted: string, type: string, text = () => literal(value, constants, 24)): void => {
    const name = values.claim(uncapitalised(wanted));
    constants.set(value, name);
    data.push(() => `const ${name}: ${type} = ${text()};`);
  };
  for (const type of inOrder(catalogue.types.keys())) {
    const open = catalogue.type(type);
    const body = catalogue.type(type.type);
    const text = (): string => `() => (${constants.get(body) ?? literal(body, constants, 24)})`;
    constant(open, `${type.scope ?? ""}${capitalised(type.name)}Type`, "psc.PayloadType", text);
  }
  for (const message of inOrder(catalogue.messages.keys()))
    constant(catalogue.message(message), `${message.scope ?? ""}${capitalised(message.name)}Message`, "psc.Message");
  for (const protocol of catalogue.protocols.values()) constant(protocol, `${protocol.name}Protocol`, "psc.Protocol");
  for (const [module, name] of factories) {
    const machine = machines.of(module);
    constant(machine, `${name}Machine`, "psc.Machine", () => literal(machine, constants));
  }

  const payloads = new PayloadTypes(catalogue, types);
  const context: RoleContext = {
    machines,
    payloads,
    seen: history(projection, "all"),
    heard: history(projection, "received"),
    types,
    factories,
    constants,
    deadlines: [...protocols.keys()].some(({ nodes }) =>
      nodes.some((node) => node.kind === "each" && node.within !== undefined),
    ),
  };
  const statements: (StatementStructures | string)[] = [
    fill("header.txt", { origin: commentText(origin).replaceAll("\n", " ") }),
    ...payloads.declarations(),
    ...data.map((text) => `\n${text()}`),
    ...modules.flatMap((module) => roleStatements(module, context)),
  ];
  for (const [protocol, name] of protocols) {
    const roles = modules
      .filter((module) => module.protocol === protocol)
      .map((module) => `${key(memberKey(module.role.name))}: ${factories.get(module)}`);
    statements.push({
      kind: StructureKind.VariableStatement,
      leadingTrivia: `\n${docComment(protocol.declaration.doc)}`,
      isExported: true,
      declarationKind: VariableDeclarationKind.Const,
      declarations: [{ name, initializer: `${bracket("{", roles, ",", "}", name.length + 26)} as const` }],
    });
  }

  const manipulationSettings = { indentationText: IndentationText.TwoSpaces, newLineKind: NewLineKind.LineFeed };
  const project = new Project({ useInMemoryFileSystem: true, skipLoadingLibFiles: true, manipulationSettings });
  return project
    .createSourceFile("generated.ts", { statements })
    .getFullText()
    .replace(/\n{3,}/g, "\n\n");
}
