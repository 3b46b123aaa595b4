// The move that a thread has chosen, as it would leave now.
import { actsAt } from "./calls.js";
import type { StepContext } from "./effects.js";
import { deliveriesOf, loneDelivery } from "./events.js";
import type { Outgoing } from "./interpreter.js";
import { causeOf, learnNamed, NamedTwice } from "./late-roles.js";
import { abandon } from "./lifecycle.js";
import { chosenPrompt, firstMove } from "./prompts.js";
import type { Thread } from "./state.js";

export function outgoingOf(cx: StepContext, thread: Thread): Outgoing | undefined {
  const prompt = chosenPrompt(thread);
  const given = prompt?.given;
  if (!prompt || !given) return undefined;
  const move = firstMove(cx, prompt);
  return { prompt, move, given, deliveries: deliveriesOf(cx.state, move, given, thread.top.names) };
}

/** The same for an event that is sure to happen now, and so may tell of those whom it names. */
export function confirmedOutgoing(cx: StepContext, thread: Thread): Outgoing | undefined {
  const chosen = cx.program.late ? chosenPrompt(thread) : undefined;
  const twice = chosen?.given && learnNamed(cx, firstMove(cx, chosen), chosen.given);
  if (twice === undefined) return outgoingOf(cx, thread);
  abandon(cx, causeOf(new NamedTwice(twice)));
  return undefined;
}

/** Whoever sends next is in the event, so it can only be a lone recipient of a sender that is done. */
export function passes({ program }: StepContext, thread: Thread, { move, deliveries }: Outgoing): boolean {
  return loneDelivery(deliveries) !== undefined && !actsAt(program, thread, move.to);
}
