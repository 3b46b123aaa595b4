// A member that missed a deadline is asked to take part again.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { Repair } from "../diagnostics/repair.js";
import type { Transition } from "../joint/model.js";
import { describeNode, printEvent, printInvoke } from "../joint/print.js";
import { printSet, setKey, termsOf } from "../joint/sets.js";
import { stepOf } from "../joint/steps.js";
import type { Recall } from "../projection/explore.js";
import { entryOf, type Module, type Position } from "../projection/position.js";
import { callsOf } from "../projection/witness.js";
import type { Analysis } from "./analysis.js";
import { runOf, who, witnesses } from "./evidence.js";
import type { Fault } from "./fault.js";
import { answerers } from "./set-wording.js";

export function* droppedRecipient(analysis: Analysis): Iterable<Fault> {
  const calls = analysis.modules.flatMap((callee) =>
    entryOf(callee).involves ? callee.callers.filter(({ dropped }) => dropped) : [],
  );
  for (const recall of [...analysis.recalls, ...calls.map((position): Recall => ({ position }))]) {
    const { position, transition } = recall;
    yield { module: position.module, causes: [transition?.event ?? position.node], word: () => word(analysis, recall) };
  }
  const droppable = droppableIn(analysis.modules);
  for (const callee of droppable)
    for (const caller of callee.callers) {
      const { node, seat, module, dropped } = caller;
      if (node.owner && seat.names.has(node.owner.hub) && !dropped)
        yield { module, causes: [node], word: () => wordHub(analysis, caller, callee, droppable) };
    }
}

/** The modules in which, or in whose calls, the agent can be dropped, whether or not those calls return. */
function droppableIn(modules: readonly Module[]): Set<Module> {
  const droppable = new Set(modules.filter(({ positions }) => positions.some(isDroppedNext)));
  for (const { callers } of droppable) for (const { module, dropped } of callers) if (!dropped) droppable.add(module);
  return droppable;
}

function isDroppedNext({ node, steps, dropped }: Position): boolean {
  return node.kind === "each" && !dropped && steps.some(({ to }) => to.dropped);
}

/** A dropped agent leaves the whole conversation, and nobody else can end the dialogues or calls that it leads. */
function wordHub(analysis: Analysis, caller: Position, callee: Module, droppable: ReadonlySet<Module>): Diagnostic {
  const { node, module } = caller;
  const inner = new Set([callee]);
  for (const { positions } of inner)
    for (const position of positions) if (position.callee && droppable.has(position.callee)) inner.add(position.callee);
  const deadline = [...inner].flatMap(({ positions }) => positions).find(isDroppedNext);
  const line = stepOf(node, undefined, 0);
  const trail = witnesses(analysis).one(
    module,
    () => 0,
    ({ position, stack }) => position.dropped && callsOf(stack).includes(caller),
  );
  const hub = node.owner?.hub;
  return {
    code: "dropped-recipient",
    span: line.span,
    message: `\`${hub}\` can miss a deadline inside \`${line.text}\` and be dropped, but as the hub it is still needed for ${node.owner?.kind === "each" ? "the dialogues" : "the parallel calls"} of state \`${node.state?.name}\`.`,
    related: deadline ? [{ span: deadline.node.span, message: `this \`each … within\` can drop \`${hub}\`` }] : [],
    runs: [runOf(analysis, "A shortest run that shows it", trail, caller)],
    help: `Keep \`${hub}\` out of the group that has the deadline. An \`after\` limits the wait for it without dropping it.`,
  };
}

function word(analysis: Analysis, { position, transition }: Recall): Diagnostic {
  const { node, module } = position;
  let what = describeNode(node);
  if (transition) what = `\`${printEvent(transition.event)}\``;
  else if (node.kind === "call") what = `the call \`${printInvoke(node.invoke)}\``;
  const trail = witnesses(analysis).one(
    module,
    () => 0,
    (at) => at.position === position,
  );
  const last = { ...stepOf(node, transition, 0), note: "involves the member that was dropped" };
  return {
    code: "dropped-recipient",
    span: last.span,
    message: `By now ${who(module)} may have missed a deadline and been dropped, but ${what} can still involve it.`,
    runs: [runOf(analysis, "A shortest run that shows it", trail, position, last)],
    help: "Go on with only the members that answered in time: those of the `into` groups of that `each`.",
    repairs: transition ? narrowed(transition) : [],
  };
}

/** Sends to those of a group who answered, in place of all of it. */
function narrowed({ event, from }: Transition): Repair[] {
  const terms = event.acts.flatMap((act) => (act.kind === "send" ? termsOf(act.to) : []));
  return answerers(from.protocol).flatMap(({ group, text }) => {
    const term = terms.find((one) => setKey(one) === setKey(group));
    const help = `Address only the members that answered in time: write \`${text}\` for \`${printSet(group)}\`.`;
    return term ? [{ title: `Change to \`${text}\``, help, edits: [{ span: term.span, text }] as const }] : [];
  });
}
