// A call that can end in a final, or parallel calls in a tuple, with no continuation.
import type { Diagnostic, Fix } from "../diagnostics/diagnostic.js";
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
  const fix = braced ? undefined : declareFinals(node, missing);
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
      : `A call with no braces ends its caller in the final of the same name. Declare it, or add \`{ ${missing[0]} -> … }\`.`,
    ...(fix && { fix }),
  };
}

function declareFinals({ protocol }: CallNode, names: readonly string[]): Fix | undefined {
  const last = protocol.finals.at(-1)?.span;
  if (!last || protocol.states.some(({ name }) => names.includes(name))) return undefined;
  const text = names.map((name) => `, ${name}`).join("");
  return { title: `Declare ${printList(names)} as final`, span: { ...last, start: last.end }, text };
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
