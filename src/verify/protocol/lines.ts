// The steps of the model, as lines of a run.
import type { RunStep } from "../../diagnostics/diagnostic.js";
import type { Transition } from "../../joint/model.js";
import { printEach, printTransition } from "../../joint/print.js";
import type { Delivery } from "../../joint/run/occurrences.js";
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
  const { transition, sends, picks, notices, names } = move.occurrence;
  const { sender, span } = transition.event;
  const mentioned = [sender, ...sends.flatMap(({ act }) => wordsOf(act.to))].map(({ text }) => text);
  const told = notices.map(({ notice }) => notice.to);
  const players = [...new Set([...mentioned, ...picks.map(([name]) => name), ...told])]
    .map((name) => [name, company.list(names.get(name) ?? 0n)])
    .filter(([name, agents]) => name !== agents)
    .map((pair) => pair.join(" = "));
  return {
    text: `${printWithNotices(transition)}${players.length > 0 ? ` (${players.join(", ")})` : ""}${end}`,
    span,
    depth,
  };
}

function printWithNotices(transition: Transition): string {
  const { event, notices } = transition;
  if (notices.length === 0) return printTransition(transition);
  const sent = notices.map(({ to, label }) => `notice ${label} to ${to}`).join(" and ");
  return event.acts.length > 0 ? `${printTransition(transition)}, with ${sent}` : `${event.sender.text} sends ${sent}`;
}

/** The labels are shown, since two runs may differ in nothing else. */
export function printDelivery({ send, notices }: Delivery): string {
  const labels = notices.map(({ label }) => `notice ${label}`).join(" and ");
  return [send?.act.message.name, labels].filter(Boolean).join(" with ");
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
