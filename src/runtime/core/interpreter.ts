// Plays the machine: takes a thread from view to view as events are sent and received.
import type { Agents } from "../../machine/agents.js";
import { NO_FINAL } from "../../machine/ending.js";
import { Violation } from "../abandonment.js";
import type { Reader } from "../bytes.js";
import type { LoadedMessage, LoadedMove, LoadedReceive, LoadedView, Program } from "../program/program.js";
import type { Version } from "../version/version.js";
import { depthOf, enter, frameAt, leaveCall, openUnseen, viewOf, viewOfCaller, visit } from "./calls.js";
import { startCode } from "./deferred.js";
import { timeOfEvent, wake, type StepContext } from "./effects.js";
import {
  noticesByAgent,
  payloadAsSent,
  payloadIn,
  readPayload,
  readTold,
  recipientsOf,
  type Delivery,
} from "./events.js";
import { causeOf, learnNamed, NamedTwice } from "./late-roles.js";
import { abandon, finish, limitFinishing, rest } from "./lifecycle.js";
import { bind, bindOne } from "./names.js";
import { pickedIn } from "./picks.js";
import { promptWon, updatePrompts } from "./prompts.js";
import { cross, leaveRegions } from "./regions/crossing.js";
import { awaitsInterrupt } from "./regions/open.js";
import { EMPTY, ROOT, type Arguments, type Prompt, type Thread, type Unread } from "./state.js";
import { observe } from "./tasks.js";
import { originOf } from "./threads.js";
import type { TracedEvent } from "./trace.js";
import { checkVersion } from "./versions.js";

/** A chosen move, as it would leave now. */
export interface Outgoing {
  readonly prompt: Prompt;
  readonly move: LoadedMove;
  readonly given: Arguments;
  readonly deliveries: readonly Delivery[];
}

/** Goes on to a view, after an event or a join. `byNotice`: the agent has sent or received only a notice. */
export function resume(cx: StepContext, thread: Thread, view: LoadedView, byNotice: boolean): void {
  thread.seenAt = timeOfEvent(cx);
  thread.opening = false;
  arrive(cx, thread, view, byNotice);
}

/** Enters and leaves calls until there is something to do or to wait for. */
export function arrive(cx: StepContext, thread: Thread, start: LoadedView, byNotice: boolean): void {
  visit(cx, thread, start);
  thread.beforeDeadline = false;
  let view = start;
  for (; ; view = viewOf(cx.program, thread.top)) {
    thread.beforeDeadline = !view.acts && (thread.beforeDeadline || view.beforeDeadline);
    if (view.crossing) cross(cx, thread, view.crossing);
    if (view.enter) enter(cx, thread, view.enter, byNotice);
    else if (view.waits) break;
    else if (depthOf(thread) > 0 && view.ending !== undefined) leaveCall(cx, thread);
    else if (thread.id !== ROOT || awaitsInterrupt(cx.program, thread)) break;
    else return finish(cx, view.ending ?? NO_FINAL);
  }
  updatePrompts(cx, thread, view, byNotice);
  if (thread.id === ROOT) rest(cx, thread);
  wake(cx, thread);
}

/** This agent's event has happened. It sends no more than `window` before everyone has taken it. */
export function sent(cx: StepContext, thread: Thread, outgoing: Outgoing, window: number, proposed: boolean): void {
  const { program, state, effects } = cx;
  const { prompt, move, given, deliveries } = outgoing;
  const { top } = thread;
  const { self } = state.settings;
  effects.trace?.({ ...originOf(state, thread), type: "sent", event: traced(outgoing), proposed });
  effects.rounds?.event(thread.id, self, window);
  promptWon(cx, thread, prompt);
  // A third agent's first event can overtake the word that a proposal was taken, and show that it is not new.
  const twice = program.late ? learnNamed(cx, move, given) : undefined;
  bindOne(top, move.sender, self);
  const byNotice = move.acts.length === 0;
  if (!byNotice) startCode(cx, top.scope);
  let first = true;
  let index = 0;
  for (const act of move.acts) {
    const observed = program.has[act.observer] === true;
    if (act.kind === "send") {
      const bytes = payloadIn(given, index);
      if (first) thread.last = isShown(program, move.to) ? unread(act.message, bytes, move.to) : undefined;
      first = false;
      effects.watcher?.message(
        { message: act.message.name, from: self, payload: payloadAsSent(act.message, bytes) },
        bytes.length,
      );
      if (effects.rounds) {
        const to = recipientsOf(deliveries, act);
        effects.rounds.message(thread.id, depthOf(thread), act.source.circle, to[0] ?? "", observed);
        if (observed)
          observe(cx, act.observer, top.scope, { to, payload: payloadAsSent(act.message, bytes) }, bytes.length);
      }
    } else if (act.kind === "pick") {
      const agents = pickedIn(given, index) ?? EMPTY;
      bind(top, act.slot, agents);
      observe(cx, act.observer, top.scope, { agents: [...agents] });
    } else if (observed) observe(cx, act.observer, top.scope, {});
    index++;
  }
  resume(cx, thread, move.to, byNotice);
  if (move.after) limitFinishing(cx);
  if (twice !== undefined) abandon(cx, causeOf(new NamedTwice(twice)));
}

/** What a label means to a thread: a reception in the call at this depth, once the calls inside it have ended. */
export interface Meaning {
  readonly receive: LoadedReceive;
  readonly depth: number;
}

/** The label may show that calls have ended unseen. */
export function meaningOf(
  program: Program,
  thread: Thread,
  code: number,
  table: "receives" | "interrupts",
): Meaning | undefined {
  let depth = depthOf(thread);
  for (let view: LoadedView | undefined = viewOf(program, thread.top); view;) {
    const receive = (table === "receives" ? view.receives : view.interrupts)?.get(code);
    if (receive) return { receive, depth };
    view = viewOfCaller(program, thread, depth--, view);
  }
  return undefined;
}

/**
 * Takes another agent's event, or throws `Violation` or `Malformed` and stays where it was. `body` is what follows the
 * label. `inFlight` is how many of the events before it may not yet have reached everyone. Gives the scope of its call.
 */
export function received(
  cx: StepContext,
  thread: Thread,
  meaning: Meaning | undefined,
  from: string,
  version: Version | undefined,
  body: Reader,
  window: number,
  inFlight: number,
): number {
  const { program, state, effects } = cx;
  if (version) checkVersion(program, version);
  const joining = thread.top.view === program.root.joining.id;
  // The sender runs the same protocol, and takes this agent for one that is already in the conversation.
  if (!meaning && joining) throw new Violation("it has no record of the conversation", "restarted");
  if (!meaning) throw new Violation("a message that is not allowed in this state");
  const { receive, depth } = meaning;
  const { message, observer, push, from: sender } = receive;
  // Once an agent knows who plays a role, nobody else can speak for it.
  const known = sender?.role && push.length === 0 ? frameAt(thread, depth).names[sender.slot] : undefined;
  if (known && known[0] !== from)
    throw new Violation(`${message?.name ?? "a notice"} from an agent that does not play ${sender?.name}`);
  const told = readTold(receive, body, cx);
  const bytes = body.remaining;
  if (!message && bytes > 0) throw new Violation("a notice with a payload");
  const payload = message && readPayload(message, version, body);

  effects.rounds?.completed(thread.id, inFlight);
  while (depthOf(thread) > depth) leaveCall(cx, thread);
  // A mark opens calls without telling their roles, which then come with the first message.
  const untold = program.regions ? Infinity : Math.max(1, push.length + Number(joining));
  if (told || push.length > 0) openUnseen(cx, thread, push, told, untold, !message);
  const { top } = thread;
  // A pick can rebind the sender's own name, and then the recipients tell what it has become.
  if (sender && !told?.has(sender.name)) bindOne(top, sender.slot, from);
  if (receive.mark) {
    leaveRegions(cx, thread, receive.mark.regions);
    effects.trace?.({ ...originOf(state, thread), type: "mark", interrupted: receive.mark.interrupted });
  }
  effects.rounds?.event(thread.id, from, window);
  if (!message || observer === undefined) {
    if (sender) effects.trace?.({ ...originOf(state, thread), type: "notice", from });
    resume(cx, thread, receive.to, true);
    return top.scope;
  }
  startCode(cx, top.scope);
  const seen = { message: message.name, from, payload };
  thread.last = isShown(program, receive.to) ? seen : undefined;
  if (thread.id !== ROOT) thread.heard = seen;
  effects.watcher?.message(seen, bytes);
  effects.trace?.({ ...originOf(state, thread), type: "received", from, message: message.name });
  if (effects.rounds) {
    effects.rounds.message(thread.id, depthOf(thread), receive.circle, from, program.has[observer] === true);
    observe(cx, observer, top.scope, { from, payload }, bytes);
  }
  resume(cx, thread, receive.to, false);
  return top.scope;
}

/** Whether a handler or an `init` can be given the message that has led to the view. If not, it need not be kept. */
function isShown({ calls, regions }: Program, { acts, takesNotice }: LoadedView): boolean {
  return acts || takesNotice || calls.length > 0 || regions;
}

/** The bytes may be a part of far more. Unless a handler is about to be shown them, they can stay for long. */
function unread({ id }: LoadedMessage, bytes: Uint8Array, { enabled }: LoadedView): Unread {
  return { sent: id, bytes: enabled?.untimed.length ? bytes : bytes.slice() };
}

export function traced({ move, given, deliveries }: Outgoing): TracedEvent {
  const picks = new Map<string, Agents>();
  const sends = move.acts.flatMap((act, index) => {
    if (act.kind === "pick") picks.set(act.name, pickedIn(given, index) ?? EMPTY);
    if (act.kind !== "send") return [];
    const payload = payloadAsSent(act.message, payloadIn(given, index));
    return [{ message: act.message.name, to: recipientsOf(deliveries, act), payload }];
  });
  return { move: move.source, sends, picks, notices: noticesByAgent(deliveries) };
}
