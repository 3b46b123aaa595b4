// The steps of the model, as lines of a run.
import type { RunStep } from "../../diagnostics/diagnostic.js";
import { printEach, printTransition } from "../../joint/print.js";
import { wordsOf } from "../../joint/sets.js";
import type { Company } from "./cast.js";
import type { Move } from "./moves.js";
import type { Package } from "./network.js";
import { lateMembers } from "./threads.js";

export function moveLine(move: Move, company: Company, cut: boolean): RunStep {
  const { thread } = move.site;
  const { node, depth } = thread.frame;
  const end = cut ? ", and the run passes the bound on recursion" : "";
  if (move.kind === "grant")
    return {
      text: `${company.name(move.holder)} grants the floor to ${company.name(move.to)}`,
      span: node.span,
      depth,
    };
  if (move.kind === "deadline") {
    return {
      text: `the deadline of \`${printEach(move.node)}\` drops ${company.list(lateMembers(thread))}${end}`,
      span: move.node.span,
      depth,
    };
  }
  const { transition, sends, picks, names } = move.occurrence;
  const { sender, span } = transition.event;
  const mentioned = [sender, ...sends.flatMap(({ act }) => wordsOf(act.to))].map(({ text }) => text);
  const players = [...new Set([...mentioned, ...picks.map(([name]) => name)])]
    .map((name) => [name, company.list(names.get(name) ?? 0n)])
    .filter(([name, agents]) => name !== agents)
    .map((pair) => pair.join(" = "));
  return {
    text: `${printTransition(transition)}${players.length > 0 ? ` (${players.join(", ")})` : ""}${end}`,
    span,
    depth,
  };
}

export function arrivalLine({ kind, from, to, message, span }: Package, company: Company): RunStep {
  const [sender, recipient] = [company.name(from), company.name(to)];
  const text = {
    event: `${recipient} gets ${message}`,
    acknowledgement: `${recipient} learns that ${sender} got ${message}`,
    acceptance: `${recipient} learns that ${sender} accepted ${message}`,
    drop: `${recipient} learns that it is dropped`,
  }[kind];
  return { text, span, depth: 1 };
}
