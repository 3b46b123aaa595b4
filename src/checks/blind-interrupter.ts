// An agent may interrupt a region, and does not see it begin.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { Event, Region } from "../joint/model.js";
import { printEvent } from "../joint/print.js";
import { interruptsOf, regionsOf } from "../joint/regions.js";
import { crossingAtEntry, keeps, ownCrossing } from "../projection/own-regions.js";
import { entryOf, Heard, type Position, type Step } from "../projection/position.js";
import { heardAfter } from "../projection/summarise.js";
import type { Trail } from "../projection/witness.js";
import { runTo } from "../reachability/runs.js";
import type { Analysis } from "./analysis.js";
import { runOf, witnesses } from "./evidence.js";
import type { Fault } from "./fault.js";
import { admit } from "./set-wording.js";
import { tellAbout } from "./telling.js";
import { excludedBy } from "./valid-senders.js";

/** A way into one of the agent's own regions. There is no step at the entry of a call or a conversation. */
export interface Entrance {
  readonly position: Position;
  readonly region: Region;
  readonly step: Step | undefined;
}

export function* blindInterrupter(analysis: Analysis): Iterable<Fault> {
  for (const entrance of entrancesOf(analysis)) {
    const { position, region } = entrance;
    const { module, seat } = position;
    const own = interruptsOf(module.protocol, region).find(({ event }) => seat.names.has(event.sender.text));
    if (!own) continue;
    const { from, event } = own;
    const state = excludedBy({ node: from, seat });
    if (state?.among) {
      const { among, name } = state;
      const word = (): Diagnostic => ({
        code: "blind",
        span: event.span,
        message: `\`${event.sender.text}\` may interrupt state \`${region.state.name}\`, but it takes no part in state \`${name}\`.`,
        related: [{ span: among.span, message: `only these take part in \`${name}\`` }],
        runs: [runTo(analysis, position.node)],
        ...admit(among, seat.role, "Let one of those who take part interrupt instead."),
      });
      yield { module, causes: [event], word };
    } else if (isMissed(entrance)) {
      // An event that enters without the keeper is `bypassed-keeper` too.
      yield { module, causes: [event], yields: keeps(seat, region), word: () => wordMissed(analysis, entrance, event) };
    }
  }
}

export function* entrancesOf({ modules }: Pick<Analysis, "modules">): Iterable<Entrance> {
  for (const module of modules) {
    if (module.protocol.interrupts.size === 0) continue;
    for (const region of crossingAtEntry(module).enters) yield { position: entryOf(module), region, step: undefined };
    for (const position of module.positions)
      for (const step of position.dropped ? [] : position.sources)
        for (const region of ownCrossing(step).enters) yield { position, region, step };
  }
}

export function isMissed({ position, region, step }: Entrance): boolean {
  const { node, seat, joined, module } = position;
  if (!keeps(seat, region)) return joined <= regionsOf(node).indexOf(region);
  if (step) return (heardAfter(step) & Heard.nothing) !== 0;
  return module.callers.some(({ heard, dropped }) => !dropped && heard & Heard.nothing);
}

function wordMissed(analysis: Analysis, { position, region, step }: Entrance, own: Event): Diagnostic {
  const name = own.sender.text;
  const trail = witnesses(analysis).one(
    position.module,
    (tag, { kind }) => (kind === "return" || kind === "open" ? tag : Number(kind === "sends" || kind === "receives")),
    (at) => at.position === position && at.tag === 0 && at.step?.arrow === step?.arrow,
  );
  const missed = lastStep(trail);
  const event = missed?.transition?.event;
  const lead = `\`${name}\` may interrupt state \`${region.state.name}\`, but it cannot know when that begins`;
  const base = {
    code: "blind",
    span: own.span,
    runs: [runOf(analysis, "A shortest run that shows it", trail, position)],
  } as const;
  if (!missed || !event) {
    return {
      ...base,
      message: `${lead}: ${missed?.from.node.kind === "call" ? "it sees nothing of the call before" : "no event enters it"}.`,
      help: `Let \`${region.keeper.text}\` send \`${name}\` a message in an event that leads to \`${region.state.name}\`. Without one, only the keeper can interrupt.`,
    };
  }
  const known = missed.from.seat.names.has(name) ? name : missed.from.seat.role;
  return {
    ...base,
    message: `${lead}: it is not in \`${printEvent(event)}\`.`,
    related: [{ span: event.span, message: `\`${known}\` is not in this event` }],
    ...tellAbout(missed, event, [], known),
  };
}

/** The last event, or else the call or the dialogues that the agent passed or began last. */
function lastStep(trail: Trail | undefined): Step | undefined {
  for (let at = trail; at; at = at.previous) {
    const { step } = at;
    if (step && (step.transition ?? (step.kind !== "return" && !step.from.pending))) return step;
  }
  return undefined;
}
