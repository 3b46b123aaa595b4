// Words and repairs for findings about who can be in a set.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { AgentSet, Node } from "../joint/model.js";
import { printSet, setKey } from "../joint/sets.js";

/** The subject of a sentence about an agent that plays the role. */
export function describeAgent(node: Node, role: string): string {
  return node.names.get(role) === "one" ? `\`${role}\`` : `A member of \`${role}\``;
}

/** The repair that takes `other` out of `set`, where that can leave somebody. */
export function narrow(set: AgentSet, other: AgentSet, node: Node, advice: string): Pick<Diagnostic, "help" | "fix"> {
  if (set.kind === "name" && node.names.get(set.name.text) !== "group") return { help: advice };
  if (setKey(set) === setKey(other)) return { help: advice };
  const text = `${printSet(set)} - ${other.kind === "difference" ? `{${printSet(other)}}` : printSet(other)}`;
  return { help: `${advice} Write \`${text}\`.`, fix: { title: `Change to \`${text}\``, span: set.span, text } };
}
