// An agent that is involved inside a state whose `among` leaves it out.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { Span } from "../diagnostics/source.js";
import type { CallNode, Event, Node, State, Transition } from "../joint/model.js";
import { contains } from "../joint/sets.js";
import { around } from "../joint/states.js";
import { runTo } from "../reachability/runs.js";
import type { Analysis } from "./analysis.js";
import { admit, describeAgent } from "./set-wording.js";

interface Intrusion {
  readonly role: string;
  readonly state: State;
  readonly span: Span;
  readonly deed: string;
  readonly remedy: string;
}

export function* outsider(analysis: Analysis): Iterable<Diagnostic> {
  const reported = new Set<Event>();
  for (const node of analysis.reachability.reached) {
    const argument = node.kind === "call" && outsideArgument(node, analysis);
    if (argument) yield finding(argument, node, analysis);
    for (const transition of node.kind === "choice" ? node.transitions : []) {
      const recipient = !reported.has(transition.event) && outsideRecipient(transition, analysis);
      if (!recipient) continue;
      reported.add(transition.event);
      yield finding(recipient, node, analysis);
    }
  }
}

function closedTo(states: readonly State[], names: ReadonlySet<string> | undefined): State | undefined {
  return states.find(({ among }) => among && names && !contains(among, names));
}

function outsideRecipient(transition: Transition, { seats }: Analysis): Intrusion | undefined {
  const closed = transition.staysIn.filter(({ among }) => among);
  if (closed.length === 0) return undefined;
  for (const seat of seats.at(transition.from)) {
    for (const { receives, at } of seats.forks(transition, seat)) {
      for (const index of receives) {
        const act = transition.event.acts[index];
        const state = closedTo(closed, at[index]);
        if (!state || act?.kind !== "send") continue;
        const remedy = `Send \`${act.message.name}\` in an event that leaves the state.`;
        return { role: seat.role, state, span: act.span, deed: `is sent \`${act.message.name}\``, remedy };
      }
    }
  }
  return undefined;
}

function outsideArgument(node: CallNode, { seats }: Analysis): Intrusion | undefined {
  const closed = around(node.state).filter(({ among }) => among);
  if (closed.length === 0) return undefined;
  for (const { role, names } of seats.at(node)) {
    const state = closedTo(closed, names);
    const argument = state && node.invoke.arguments.find((set) => contains(set, names));
    if (!state || !argument) continue;
    const remedy = "Make the call outside the state.";
    return { role, state, span: argument.span, deed: `is passed to \`${node.callee.name}\``, remedy };
  }
  return undefined;
}

function finding({ role, state, span, deed, remedy }: Intrusion, node: Node, analysis: Analysis): Diagnostic {
  const { among, name } = state;
  return {
    code: "outsider",
    span,
    message: `${describeAgent(node, role)} ${deed} inside state \`${name}\`, in which it may have no part.`,
    related: among ? [{ span: among.span, message: `only these take part in \`${name}\`` }] : [],
    runs: [runTo(analysis, node)],
    ...(among && admit(among, role, remedy)),
  };
}
