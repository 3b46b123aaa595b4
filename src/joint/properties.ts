// Resolves the names in a protocol's properties.
import type * as tree from "../syntax/tree.js";
import type { Draft } from "./draft.js";
import type { Message, Node, Protocol } from "./model.js";

/** The protocols, then all that they can call. */
export function withCallees(roots: readonly Protocol[]): Protocol[] {
  const found = new Set(roots);
  for (const { nodes } of found) for (const node of nodes) if (node.kind === "call") found.add(node.callee);
  return [...found];
}

export function messagesOf(node: Node): Message[] {
  const acts = node.kind === "choice" ? node.transitions.flatMap(({ event }) => event.acts) : [];
  return acts.flatMap((act) => (act.kind === "send" ? [act.message] : []));
}

/** The names of the streamed messages that its own events send. */
export function streamsOf({ nodes }: Protocol): string[] {
  return [...new Set(nodes.flatMap(messagesOf))].flatMap(({ name, stream }) => (stream ? [name] : [])).sort();
}

/**
 * What the words of a protocol's properties stand for. A callee's message that no event sends is left out. They are
 * declarations, which all the variants of a protocol share.
 */
export interface Referents {
  readonly messages: Map<tree.Word, readonly tree.Message[]>;
  readonly protocols: Map<tree.Word, tree.Protocol>;
}

const referents = new WeakMap<tree.Protocol, Referents>();

export function referentsOf({ declaration }: Protocol): Referents {
  const known = referents.get(declaration) ?? { messages: new Map(), protocols: new Map() };
  referents.set(declaration, known);
  return known;
}

/**
 * A name means what the protocol itself would mean by it, or else what its callees do. Callees in one file may each
 * have a message of that name, and it means them all. Across files, a shared name may be chance, and is refused.
 */
export function checkProperties({ declaration, protocol, scope, mentioned, targets, whole }: Draft): void {
  const { report } = scope;
  let callees: Protocol[] | undefined;
  let sent: Message[] | undefined;
  const called = (): Protocol[] => (callees ??= withCallees([protocol]));

  const ambiguous = (word: tree.Word, noun: string, names: readonly tree.Word[], help: string): void => {
    const related = names.map(({ span }) => ({ span, message: `one \`${word.text}\` is declared here` }));
    const text = `\`${word.text}\` could be any of ${names.length} ${noun}s that \`${protocol.name}\` comes to use.`;
    report.invalid(word.span, text, help, { related });
  };

  const role = (word: tree.Word): void => {
    const names = protocol.roles.map(({ name }) => name);
    mentioned.add(word.text);
    if (names.includes(word.text)) return;
    const message = `\`${protocol.name}\` has no role \`${word.text}\`.`;
    report.unknown(word, message, () => names, "A property speaks of the roles of its own protocol.");
  };

  const message = (word: tree.Word): void => {
    const { messages } = referentsOf(protocol);
    if (scope.messages.find(word.text)) {
      const own = scope.messages.use(word);
      if (own) messages.set(word, [own.declaration]);
      return;
    }
    sent ??= [...new Set(called().flatMap(({ nodes }) => nodes.flatMap(messagesOf)))];
    const declared = [...sent.map((one) => one.declaration), ...called().flatMap((one) => one.declaration.messages)];
    const words = [...new Set(declared.map(({ name }) => name))];
    const meant = words.filter(({ text }) => text === word.text);
    messages.set(
      word,
      sent.filter(({ name }) => name === word.text).map((one) => one.declaration),
    );
    // A call that did not resolve may be where the message is.
    if (new Set(meant.map(({ span }) => span.source)).size === 1 || !whole) return;
    if (meant.length > 1)
      return ambiguous(
        word,
        "message",
        meant,
        "Import the one that is meant, rename one, or declare it once for all of them.",
      );
    const names = words.map(({ text }) => text);
    const help = `A property can name the messages of \`${protocol.name}\` and of the protocols that it calls.`;
    report.unknown(word, `There is no message \`${word.text}\`.`, () => [...scope.messages.names(), ...names], help);
  };

  const state = (word: tree.Word, qualifier: tree.Word | undefined): void => {
    if (!qualifier && targets.has(word.text)) return;
    const unseen = qualifier && !scope.protocols.find(qualifier.text);
    const meant = unseen ? called().filter(({ name }) => name === qualifier.text) : [];
    if (qualifier && meant.length > 1) {
      const names = meant.map((one) => one.declaration.name);
      return ambiguous(qualifier, "protocol", names, "Import the one that is meant, or rename one.");
    }
    const holder = qualifier ? (meant[0] ?? scope.protocols.use(qualifier)) : protocol;
    if (qualifier && holder) referentsOf(protocol).protocols.set(qualifier, holder.declaration);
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
