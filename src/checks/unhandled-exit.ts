// A call that can end in a final, or parallel calls in a tuple, with no continuation.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { insertAfter, type Repair } from "../diagnostics/repair.js";
import type { CallNode, ParallelNode } from "../joint/model.js";
import { printList } from "../joint/print.js";
import { runThrough } from "../reachability/runs.js";
import type { Analysis } from "./analysis.js";

export function* unhandledExit(analysis: Analysis): Iterable<Diagnostic> {
  const { reachability } = analysis;
  for (const node of reachability.reached) {
    if (node.kind === "call") {
      const missing = [...reachability.finals(node.callee)].filter((final) => !node.exits.has(final));
      if (missing.length > 0) yield single(node, missing, analysis);
    } else if (node.kind === "parallel") {
      const { missing } = reachability.selection(node);
      if (missing) yield tuple(node, missing, analysis);
    }
  }
}

function single(node: CallNode, names: readonly string[], analysis: Analysis): Diagnostic {
  const { callee, protocol, state, invoke } = node;
  const unhandled = new Set(names);
  const finals = callee.finals.filter(({ name }) => unhandled.has(name));
  const missing = finals.map(({ name }) => name);
  const body = state?.declaration.body;
  const braced = body?.kind === "call" && body.continuations !== undefined;
  return {
    code: "unhandled-exit",
    span: invoke.span,
    message: braced
      ? `\`${callee.name}\` can end in ${printList(missing, "or")}, and this call does not say what follows.`
      : `\`${callee.name}\` can end in ${printList(missing, "or")}, and \`${protocol.name}\` has no final of that name.`,
    related: finals.slice(0, 8).map(({ span }) => ({ span, message: "this final has no continuation" })),
    runs: [runThrough(analysis, node, missing.slice(0, 1))],
    help: braced
      ? `Add a line \`${missing[0]} -> …\`, or \`_ -> …\` for every other ending.`
      : `${bare} Add \`{ ${missing[0]} -> … }\`.`,
    repairs: braced ? [] : declareFinals(node, missing),
  };
}

const bare = "A call with no braces ends its caller in the final of the same name.";

function declareFinals({ protocol }: CallNode, names: readonly string[]): Repair[] {
  const last = protocol.finals.at(-1)?.span;
  if (!last) return [];
  const title = `Declare ${printList(names)} as final`;
  const edit = insertAfter(last, names.map((name) => `, ${name}`).join(""));
  return [{ title, help: `${bare} ${title}, or add \`{ ${names[0]} -> … }\`.`, edits: [edit] }];
}

function tuple(node: ParallelNode, finals: readonly string[], analysis: Analysis): Diagnostic {
  const text = `(${finals.join(", ")})`;
  return {
    code: "unhandled-exit",
    span: node.span,
    message: `The calls of state \`${node.state?.name}\` can end in \`${text}\`, and no line matches that.`,
    runs: [runThrough(analysis, node, finals)],
    help: `Add a line \`${text} -> …\`, or end with \`_ -> …\` for every other tuple.`,
  };
}
