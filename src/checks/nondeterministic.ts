// Two transitions of one state that begin with the same event and go on differently, or an interrupt and
// anything else in its region that begins with the same event.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { ChoiceNode, Transition } from "../joint/model.js";
import { eventKey, printEvent } from "../joint/print.js";
import { interruptsAround } from "../joint/regions.js";
import { runTo } from "../reachability/runs.js";
import type { Analysis } from "./analysis.js";

export function* nondeterministic(analysis: Analysis): Iterable<Diagnostic> {
  const reported = new Set<Transition["event"]>();
  for (const node of analysis.reachability.reached) {
    if (node.kind !== "choice") continue;
    if (node.region) yield* likeAnInterrupt(node, analysis, reported);
    if (node.transitions.length < 2) continue;
    // A child overrides its parent, so two with one key were written in the same state.
    const firsts = new Map<string, Transition>();
    for (const transition of node.transitions) {
      const { event } = transition;
      const first = firsts.get(eventKey(event));
      if (!first) firsts.set(eventKey(event), transition);
      if (!first || goOnAlike(first, transition) || reported.has(event)) continue;
      reported.add(event);
      const guarded = [first, transition].some(({ trigger }) => trigger);
      yield {
        code: "nondeterministic",
        span: event.span,
        message: `Two ${node.owner ? "branches" : "transitions"} begin with \`${printEvent(event)}\` and go on differently.`,
        related: [{ span: first.event.span, message: "the other begins here" }],
        runs: [runTo(analysis, node)],
        help: guarded
          ? "Give each its own message: a trigger does not travel with an event, so it cannot tell them apart."
          : "Give each its own message, or send the event once and choose in the state that follows.",
      };
    }
  }
}

function* likeAnInterrupt(
  node: ChoiceNode,
  analysis: Analysis,
  reported: Set<Transition["event"]>,
): Iterable<Diagnostic> {
  const interrupts = interruptsAround(node);
  for (const transition of node.transitions) {
    const { event } = transition;
    const first = interrupts.find((interrupt) => eventKey(interrupt.event) === eventKey(event));
    if (!first || first === transition || reported.has(event)) continue;
    reported.add(event);
    yield {
      code: "nondeterministic",
      span: event.span,
      message: `An interrupt of \`${first.from.state?.name}\` begins with \`${printEvent(event)}\` too, and can come at this point.`,
      related: [{ span: first.event.span, message: "the interrupt begins here" }],
      runs: [runTo(analysis, node)],
      help: "Give the interrupt a message or a decision of its own, or remove one of the two.",
    };
  }
}

function goOnAlike(a: Transition, b: Transition): boolean {
  // A state and its initial child are one node, but entering them restarts different timers.
  const target = ({ declaration }: Transition) => declaration && "target" in declaration && declaration.target.text;
  return a.to === b.to && target(a) === target(b);
}
