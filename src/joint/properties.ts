// Checks the names in a protocol's properties.
import type * as tree from "../syntax/tree.js";
import type { Draft } from "./draft.js";
import type { Node, Protocol } from "./model.js";

/** The protocols, then all that they can call. */
export function withCallees(roots: readonly Protocol[]): Protocol[] {
  const found = new Set(roots);
  for (const { nodes } of found) for (const node of nodes) if (node.kind === "call") found.add(node.callee);
  return [...found];
}

function messagesOf(node: Node): string[] {
  const acts = node.kind === "choice" ? node.transitions.flatMap(({ event }) => event.acts) : [];
  return acts.flatMap((act) => (act.kind === "send" ? [act.message.name] : []));
}

export function checkProperties({ declaration, protocol, scope, mentioned, targets, whole }: Draft): void {
  const { report } = scope;
  let callees: Protocol[] | undefined;
  let inner: Set<string> | undefined;
  const called = (): Protocol[] => (callees ??= withCallees([protocol]));

  const role = (word: tree.Word): void => {
    const names = protocol.roles.map(({ name }) => name);
    mentioned.add(word.text);
    if (names.includes(word.text)) return;
    const message = `\`${protocol.name}\` has no role \`${word.text}\`.`;
    report.unknown(word, message, () => names, "A property speaks of the roles of its own protocol.");
  };

  const message = (word: tree.Word): void => {
    if (scope.messages.find(word.text)) return void scope.messages.use(word);
    const names = (inner ??= new Set(
      called().flatMap((callee) => [
        ...callee.declaration.messages.map(({ name }) => name.text),
        ...callee.nodes.flatMap(messagesOf),
      ]),
    ));
    // A call that did not resolve may be where the message is.
    if (names.has(word.text) || !whole) return;
    const help = `A property can name the messages of \`${protocol.name}\` and of the protocols that it calls.`;
    report.unknown(word, `There is no message \`${word.text}\`.`, () => [...scope.messages.names(), ...names], help);
  };

  const state = (word: tree.Word, qualifier: tree.Word | undefined): void => {
    if (!qualifier && targets.has(word.text)) return;
    const unseen = qualifier && !scope.protocols.find(qualifier.text);
    const callee = unseen ? called().find(({ name }) => name === qualifier.text) : undefined;
    const holder = qualifier ? (callee ?? scope.protocols.use(qualifier)) : protocol;
    if (!holder || namesIn(holder).includes(word.text)) return;
    const owner = qualifier || !report.detailed ? undefined : called().find((p) => namesIn(p).includes(word.text));
    const text = `\`${holder.name}\` has no state or final \`${word.text}\`.`;
    const help = `A state of a called protocol is written \`${owner?.name ?? "Protocol"}.${word.text}\`.`;
    report.unknown(word, text, () => (owner ? [] : namesIn(holder)), help);
  };

  const names = declaration.properties.map(({ name }) => name);
  report.distinct(names, "property");
  const formulas = declaration.properties.map(({ formula }) => formula);
  for (const formula of formulas) {
    if ("left" in formula) formulas.push(formula.left, formula.right);
    if ("of" in formula) formulas.push(formula.of);
    if ("role" in formula) role(formula.role);
    if ("message" in formula) message(formula.message);
    if (formula.kind === "state") state(formula.state, formula.protocol);
  }
}

function namesIn({ states, finals }: Protocol): string[] {
  return [...states, ...finals].map(({ name }) => name);
}
