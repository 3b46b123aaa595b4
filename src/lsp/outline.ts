import type { DocumentSymbol, SymbolKind } from "vscode-languageserver";
import type { Span } from "../diagnostics/source.js";
import type * as tree from "../syntax/tree.js";
import { rangeOf } from "./positions.js";

const kinds = { protocol: 5, role: 13, type: 23, message: 24, state: 12, final: 14, property: 7 } satisfies Record<
  string,
  SymbolKind
>;

function symbolOf(
  kind: keyof typeof kinds,
  { name, span }: { name: tree.Word; span: Span },
  children: DocumentSymbol[] = [],
): DocumentSymbol {
  return {
    name: name.text,
    detail: kind,
    kind: kinds[kind],
    range: rangeOf(span),
    selectionRange: rangeOf(name.span),
    children: inOrder(children),
  };
}

function inOrder(symbols: DocumentSymbol[]): DocumentSymbol[] {
  return symbols.sort(
    ({ range: { start: a } }, { range: { start: b } }) => a.line - b.line || a.character - b.character,
  );
}

function payloadsOf({ types, messages }: tree.File | tree.Protocol): DocumentSymbol[] {
  return [
    ...types.map((type) => symbolOf("type", type)),
    ...messages.map((message) => ({
      ...symbolOf("message", message),
      ...(message.stream && { detail: "stream message" }),
    })),
  ];
}

function stateOf(state: tree.State): DocumentSymbol {
  const children = state.body.kind === "choice" ? state.body.states.map(stateOf) : [];
  const kind = state.body.kind === "choice" && state.body.interrupts.length > 0 ? "region" : "state";
  return { ...symbolOf("state", state, children), detail: state.endless ? `endless ${kind}` : kind };
}

export function outline(file: tree.File): DocumentSymbol[] {
  const protocols = file.protocols.map((protocol) => ({
    ...symbolOf("protocol", protocol, [
      ...protocol.roles.map((role) => symbolOf("role", role)),
      ...payloadsOf(protocol),
      ...protocol.states.map(stateOf),
      ...protocol.finals.map((final) => symbolOf("final", final)),
      ...protocol.properties.map((property) => symbolOf("property", property)),
    ]),
    ...(protocol.notices && { detail: "protocol with notices" }),
  }));
  return inOrder([...payloadsOf(file), ...protocols]);
}
