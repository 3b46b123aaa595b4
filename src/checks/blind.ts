// An agent must act on an event that it does not see.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { Span } from "../diagnostics/source.js";
import type { Timer } from "../joint/model.js";
import { describeNode, printEvent } from "../joint/print.js";
import { wordsOf } from "../joint/sets.js";
import { stepOf } from "../joint/steps.js";
import { sendsOf } from "../projection/offers.js";
import { keeps } from "../projection/own-regions.js";
import { entryOf, Heard, type Position, type Step } from "../projection/position.js";
import { heardAfter } from "../projection/summarise.js";
import { timersStarted } from "../projection/timers.js";
import type { Trail } from "../projection/witness.js";
import { runTo } from "../reachability/runs.js";
import { NOT_YET_NAMED } from "../reachability/seats.js";
import { withInterruptAdvice } from "./above-composite.js";
import type { Analysis } from "./analysis.js";
import { lastParty, lastUnseen, nextLine, runOf, witnesses } from "./evidence.js";
import type { Fault } from "./fault.js";
import { admit } from "./set-wording.js";
import { tellAbout } from "./telling.js";
import { excludedBy, isValidSender } from "./valid-senders.js";

/** What the agent has to do at a position. */
interface Duty {
  readonly name: string;
  readonly span: Span;
  readonly text: string;
  readonly step: Step | undefined;
}

export function* blind(analysis: Analysis): Iterable<Fault> {
  for (const module of analysis.modules) {
    for (const position of module.positions) {
      const duty = position.acts && !isValidSender(position) ? dutyAt(position) : undefined;
      if (!duty) continue;
      const events = sendsOf(position).map(({ transition }) => transition?.event);
      // A keeper that misses the way into its region is `bypassed-keeper` already.
      const yields = position.node.region && keeps(position.seat, position.node.region);
      const own = events.flatMap((event) => event ?? []);
      yield {
        module,
        causes: duty.step ? events : [duty.span],
        yields,
        word: () => withInterruptAdvice(word(analysis, position, duty), module.protocol, own),
      };
    }
    for (const position of module.positions) {
      if (!position.timers) continue;
      const unseen = position.sources.filter((step) => heardAfter(step) & Heard.nothing).map(({ arrow }) => arrow);
      const calledUnseen = module.callers.some(({ heard, dropped }) => !dropped && heard & Heard.nothing);
      if (position === entryOf(module) && calledUnseen) unseen.push(module.protocol.entry);
      for (const timer of unseen.flatMap((arrow) => timersStarted(arrow, position)))
        yield {
          module,
          causes: [timer.event],
          word: () => withInterruptAdvice(wordTimer(analysis, position, timer), module.protocol, [timer.event]),
        };
    }
  }
}

function dutyAt(position: Position): Duty | undefined {
  const { node } = position;
  const [step] = sendsOf(position);
  const event = step?.transition?.event;
  if (event) return { name: event.sender.text, span: event.span, text: `send in ${describeNode(node)}`, step };
  if (!position.leads) return undefined;
  if (node.kind === "end") {
    const { hub, span } = node.owner;
    return { name: hub, span, text: `go on from ${describeNode(node)}`, step };
  }
  if (node.kind !== "each" && node.kind !== "parallel") return undefined;
  const what = node.kind === "each" ? "dialogues" : "calls";
  return { name: node.hub, span: node.span, text: `start the ${what} of ${describeNode(node)}`, step };
}

function word(analysis: Analysis, position: Position, duty: Duty): Diagnostic {
  const { name, span, text, step } = duty;
  const last = step && nextLine(step, `${name} cannot know that it is time`);
  const base = { code: "blind", span } as const;
  const state = excludedBy(position);
  if (state?.among) {
    return {
      ...base,
      message: `\`${name}\` must ${text}, but it takes no part in state \`${state.name}\`.`,
      related: [{ span: state.among.span, message: `only these take part in \`${state.name}\`` }],
      runs: [runTo(analysis, position.node, step && nextLine(step, `${name} is not among them`))],
      ...admit(state.among, position.seat.role, "Let one of those who take part act instead."),
    };
  }
  if (!(position.heard & Heard.nothing)) {
    return {
      ...base,
      message: `\`${name}\` may send first in a dialogue or parallel call only right after an event of the hub, and here that is not sure.`,
      runs: [runTo(analysis, position.node, last)],
      help: `Let the hub open each dialogue with a message, or have it send to \`${position.seat.role}\` just before they begin.`,
    };
  }
  const trail = unseenTrail(analysis, position);
  return {
    ...base,
    message: `\`${name}\` must ${text}, but it cannot know that the run has got there: ${reason(trail)}.`,
    runs: [runOf(analysis, "A shortest run that shows it", trail, position, last)],
    ...advice(trail, name),
  };
}

function wordTimer(analysis: Analysis, position: Position, timer: Timer): Diagnostic {
  const name = timer.event.sender.text;
  const trail = unseenTrail(analysis, position);
  const event = lastUnseen(trail)?.transition?.event;
  const lead = `\`${name}\` has a timer in state \`${timer.state.name}\`, but it cannot know when to start it`;
  const base = {
    code: "blind",
    span: timer.span,
    runs: [runOf(analysis, "A shortest run that shows it", trail, position)],
  } as const;
  const isSentTo = event?.acts.some((act) => act.kind === "send" && wordsOf(act.to).some(({ text }) => text === name));
  if (!event || !isSentTo || !lastUnseen(trail)?.to.seat.names.has(NOT_YET_NAMED))
    return { ...base, message: `${lead}: ${reason(trail)}.`, ...advice(trail, name) };
  return {
    ...base,
    message: `${lead}: an agent that replaces \`${name}\` inside that state has not seen it begin.`,
    help: `Let each \`new ${name}\` lead to \`${timer.state.name}\` itself, so that the timer starts again.`,
  };
}

function unseenTrail(analysis: Analysis, position: Position): Trail | undefined {
  return witnesses(analysis).one(position.module, lastParty, (trail) => trail.position === position && trail.tag === 2);
}

function reason(trail: Trail | undefined): string {
  const step = lastUnseen(trail);
  if (!step) return "it is missing from an event that can come just before";
  if (step.transition && step.mark !== undefined)
    return `it is not in \`${printEvent(step.transition.event)}\`, and a mark gives nobody a turn`;
  if (step.transition) return `it does not see \`${printEvent(step.transition.event)}\``;
  const { node } = step.from;
  if (node.kind === "call") return `it sees nothing of \`${stepOf(node, undefined, 0).text}\``;
  return "only the hub knows when all the dialogues or calls have ended";
}

function advice(trail: Trail | undefined, name: string): Pick<Diagnostic, "related" | "help" | "repairs"> {
  const step = lastUnseen(trail);
  const event = step?.transition?.event;
  if (step && event) {
    const known = step.from.seat.names.has(name) ? name : step.from.seat.role;
    const unseen = step.to.sources.flatMap(({ kind, transition }) => (kind === "silent" && transition?.event) || []);
    return {
      related: [{ span: event.span, message: `\`${known}\` is not in this event` }],
      ...tellAbout(step, event, unseen, known),
    };
  }
  return {
    related: step ? [{ span: step.from.node.span, message: `\`${name}\` does not see this end` }] : [],
    help: `Have an agent that sees the step before send \`${name}\` a message first.`,
  };
}
