// An agent that missed a deadline, or has failed, is asked to take part again.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { Repair } from "../diagnostics/repair.js";
import type { Transition } from "../joint/model.js";
import { describeNode, printEvent, printInvoke } from "../joint/print.js";
import { printSet, setKey, termsOf } from "../joint/sets.js";
import { stepOf } from "../joint/steps.js";
import { missesDeadline } from "../projection/deadlines.js";
import type { Recall } from "../projection/explore.js";
import { fails } from "../projection/failures.js";
import { keeps } from "../projection/own-regions.js";
import { entryOf, withCalledModules, type Module, type Position } from "../projection/position.js";
import { callsOf, type Trail } from "../projection/witness.js";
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
    // A keeper that handles its own failure is `overlap` already.
    const { region } = transition?.from ?? {};
    const yields = region && fails({ from: position, transition }) && keeps(position.seat, region);
    yield {
      module: position.module,
      causes: [transition?.event ?? position.node],
      yields,
      word: () => word(analysis, recall),
    };
  }
  for (const callee of droppableIn(analysis.modules))
    for (const caller of callee.callers) {
      const { node, seat, module, dropped } = caller;
      if (node.owner && seat.names.has(node.owner.hub) && !dropped)
        yield { module, causes: [node], word: () => wordHub(analysis, caller, callee) };
    }
}

/** The modules in which, or in whose calls, the agent can be dropped, whether or not those calls return. */
function droppableIn(modules: readonly Module[]): Set<Module> {
  const droppable = new Set(modules.filter(({ positions }) => positions.some(isDroppedNext)));
  for (const { callers } of droppable) for (const { module, dropped } of callers) if (!dropped) droppable.add(module);
  return droppable;
}

function isDroppedNext(position: Position): boolean {
  return missesDeadline(position) || position.steps.some(fails);
}

/** The failure for which the agent was dropped in that run, unless a deadline dropped it. */
function failureOf({ position, transition }: Recall, trail: Trail | undefined): Transition | undefined {
  if (fails({ from: position, transition })) return transition;
  let at = trail;
  for (; at?.position.dropped; at = at.previous) if (at.step && fails(at.step)) return at.step.transition;
  // An interrupt around a call stands for all the runs of the call.
  const callee = at?.position.pending === "open" ? at.step?.from.callee : undefined;
  return callee && failureAt(dropUnder(callee));
}

/** A place where the agent can be dropped, in the module or in its calls. */
function dropUnder(start: Module): Position | undefined {
  return [...withCalledModules([start])].flatMap(({ positions }) => positions).find(isDroppedNext);
}

function failureAt(drop: Position | undefined): Transition | undefined {
  return drop && !missesDeadline(drop) ? drop.steps.find(fails)?.transition : undefined;
}

/** A dropped agent leaves the whole conversation, and nobody else can end the dialogues or calls that it leads. */
function wordHub(analysis: Analysis, caller: Position, callee: Module): Diagnostic {
  const { node, module } = caller;
  const deadline = dropUnder(callee);
  const line = stepOf(node, undefined, 0);
  const trail = witnesses(analysis).one(
    module,
    () => 0,
    ({ position, stack }) => position.dropped && callsOf(stack).includes(caller),
  );
  const hub = node.owner?.hub;
  const failure = failureAt(deadline);
  const cause = failure
    ? { span: failure.event.span, text: "interrupt" }
    : deadline && { span: deadline.node.span, text: "`each … within`" };
  return {
    code: "dropped-recipient",
    span: line.span,
    message: `\`${hub}\` can ${failure ? "fail" : "miss a deadline"} inside \`${line.text}\` and be dropped, but as the hub it is still needed for ${node.owner?.kind === "each" ? "the dialogues" : "the parallel calls"} of state \`${node.state?.name}\`.`,
    related: cause ? [{ span: cause.span, message: `this ${cause.text} can drop \`${hub}\`` }] : [],
    runs: [runOf(analysis, "A shortest run that shows it", trail, caller)],
    help: failure
      ? `Handle the failure of \`${hub}\` in a region around state \`${node.state?.name}\`, which ends all that it leads.`
      : `Keep \`${hub}\` out of the group that has the deadline. An \`after\` limits the wait for it without dropping it.`,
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
  const failure = failureOf({ position, transition }, trail);
  if (failure?.trigger?.kind === "failed") {
    const failed = printSet(failure.trigger.agents);
    return {
      code: "dropped-recipient",
      span: last.span,
      message: `By now ${who(module)} may have been dropped by \`failed(${failed})\`, but ${what} can still involve it.`,
      related:
        failure === transition ? [] : [{ span: failure.trigger.span, message: `this drops all of \`${failed}\`` }],
      runs: [
        runOf(analysis, "A shortest run that shows it", trail, position, {
          ...last,
          note: "involves the agent that was dropped",
        }),
      ],
      help: `Leave \`${failed}\` out of all that can follow its failure. To try another agent, name one with \`new\`, or pass the rest of its group to a call, as in \`call Attempt(Boss, Pool - w)\`.`,
    };
  }
  return {
    code: "dropped-recipient",
    span: last.span,
    message: `By now ${who(module)} may have missed a deadline and been dropped, but ${what} can still involve it.`,
    runs: [runOf(analysis, "A shortest run that shows it", trail, position, last)],
    help:
      transition?.from.interrupts || isInterrupted(trail)
        ? "After an interrupt nobody knows which members have answered, so leave them all out: each sees from its mark that the region is over."
        : "Go on with only the members that answered in time: those of the `into` groups of that `each`.",
    repairs: transition ? narrowed(transition) : [],
  };
}

/** Whether an interrupt found the agent under a deadline. */
function isInterrupted(trail: Trail | undefined): boolean {
  for (let at = trail; at; at = at.previous) if (at.step?.interrupt && at.step.to.dropped) return true;
  return false;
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
