import { compile } from "../../src/compiler/compile.js";
import type { Diagnostic } from "../../src/diagnostics/diagnostic.js";
import type { Span } from "../../src/diagnostics/source.js";
import { lower } from "../../src/joint/lower.js";
import type { Joint, Node, Protocol } from "../../src/joint/model.js";
import { parse } from "../../src/syntax/parse.js";

export function loader(files: Record<string, string>) {
  return (path: string) => (files[path] === undefined ? { error: "no such file" } : { path, text: files[path] });
}

export function lowered(text: string, files: Record<string, string> = {}) {
  const { file, diagnostics } = parse({ path: "main.psc", text });
  if (diagnostics[0]) throw new Error(`${diagnostics[0].message} at "${textOf(diagnostics[0].span)}"`);
  return lower(file, loader(files));
}

export function jointOf(text: string): Joint {
  const { joint, diagnostics } = lowered(text);
  if (!joint) throw new Error(diagnostics.map(({ message }) => message).join("\n"));
  return joint;
}

/** A protocol `P` with the given body, and the messages `a`, `b` and `c`. */
export function protocol(body: string, roles = "A, B, C, G[1..], K[0..]") {
  return `message a; message b; message c\nprotocol P(${roles}) {\n${body}\n}\n`;
}

export function nodeOf({ nodes }: Protocol, name: string): Node {
  const node = nodes.find((each) => each.named && (each.kind === "final" ? each.name : each.state?.name) === name);
  if (!node) throw new Error(`no node ${name}`);
  return node;
}

export function transitionsOf(node: Node) {
  return node.kind === "choice" ? node.transitions : [];
}

export function textOf({ source, start, end }: Span) {
  return source.text.slice(start, end);
}

export function findings(text: string, code: string) {
  const { diagnostics, analysis } = compile({ path: "main.psc", text });
  if (!analysis) throw new Error(diagnostics.map(({ message }) => message).join("\n"));
  return diagnostics.filter((diagnostic) => diagnostic.code === code);
}

export function fixed({ fix }: Diagnostic) {
  if (!fix) throw new Error("no fix");
  const { source, start, end } = fix.span;
  return source.text.slice(0, start) + fix.text + source.text.slice(end);
}

export function stepsOf({ runs }: Diagnostic, run = 0) {
  return runs?.[run]?.steps.map(({ depth, text, note }) => "  ".repeat(depth) + text + (note ? ` // ${note}` : ""));
}
