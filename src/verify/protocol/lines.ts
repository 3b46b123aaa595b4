// The steps of the model, as lines of a run.
import type { RunStep } from "../../diagnostics/diagnostic.js";
import type { Transition } from "../../joint/model.js";
import { printEach, printList, printTransition } from "../../joint/print.js";
import type { Mark } from "../../joint/run/entries.js";
import type { Delivery } from "../../joint/run/occurrences.js";
import { wordsOf } from "../../joint/sets.js";
import type { Naming } from "./cast.js";
import { actorOf, type Move } from "./move.js";
import type { Package } from "./network.js";
import { lateMembers } from "./threads.js";

export function moveLine(move: Move, naming: Naming, cut: boolean): RunStep {
  const { thread } = move.site;
  const { node, depth } = move.interruption?.frame ?? thread.frame;
  const end = cut ? ", and the run passes the bound on recursion" : "";
  if (move.kind === "grant")
    return {
      text: `${naming.name(move.holder)} grants the floor to ${naming.name(move.to)}`,
      span: node.span,
      depth,
    };
  if (move.kind === "deadline") {
    return {
      text: `the deadline of \`${printEach(move.node)}\` drops ${naming.list(lateMembers(thread))}${end}`,
      span: move.node.span,
      depth,
    };
  }
  if (move.kind === "join")
    return { text: `${naming.name(actorOf(move))} ends its dialogues${end}`, span: node.span, depth };
  if (move.kind === "request" || move.kind === "stop") {
    const verb = move.kind === "request" ? "asks for" : "stops the members for";
    const text = `${naming.name(actorOf(move))} ${verb} \`${printTransition(move.interrupt)}\``;
    return { text, span: move.interrupt.event.span, depth };
  }
  const late = move.interruption?.late ? `, which drops ${naming.list(move.interruption.late)}` : "";
  const lost = move.kind === "lost" ? ", which is lost as its sender fails" : "";
  const { transition, sends, picks, notices, names } = move.occurrence;
  const { sender, span } = transition.event;
  const mentioned = [sender, ...sends.flatMap(({ act }) => wordsOf(act.to))].map(({ text }) => text);
  const told = notices.map(({ notice }) => notice.to);
  const players = [...new Set([...mentioned, ...picks.map(([name]) => name), ...told])]
    .map((name) => [name, naming.list(names.get(name) ?? 0n)])
    .filter(([name, agents]) => name !== agents)
    .map((pair) => pair.join(" = "));
  return {
    text: `${printWithNotices(transition)}${players.length > 0 ? ` (${players.join(", ")})` : ""}${late}${lost}${end}`,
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

export function printMark({ regions, interrupted }: Mark): string {
  const names = printList(regions.map(({ state }) => state.name));
  return `the mark that ${names} ${regions.length > 1 ? "are" : "is"} ${interrupted ? "interrupted" : "over"}`;
}

export function arrivalLine({ kind, from, to, joins, message, span }: Package, naming: Naming): RunStep {
  const [sender, recipient] = [naming.name(from), naming.name(to)];
  const text = {
    event: joins === undefined ? `${recipient} gets ${message}` : `${recipient} holds ${message}, and asks to join`,
    lost: `${recipient} gets ${message}`,
    mark: `${recipient} gets ${message}`,
    join: `${recipient} learns that ${sender} is a member`,
    welcome: `${recipient} is welcomed by ${sender}, and gets ${message}`,
    request: `${recipient} learns that ${sender} would send ${message}`,
    stop: `${recipient} is told to stop`,
    answer: `${recipient} learns that ${sender} has stopped`,
    dismissal: `${recipient} learns that it is dropped`,
    acknowledgement: `${recipient} learns that ${sender} got ${message}`,
    acceptance: `${recipient} learns that ${sender} accepted ${message}`,
    drop: `${recipient} learns that it is dropped`,
  }[kind];
  return { text, span, depth: 1 };
}
