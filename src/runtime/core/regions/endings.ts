// How a membership begins, and how a member takes the event with which its keeper ends it.
import { Violation } from "../../abandonment.js";
import { Reader, Writer } from "../../bytes.js";
import { at } from "../../program/program.js";
import type { Version } from "../../version/version.js";
import { depthOf, frameAt, viewOf } from "../calls.js";
import { countAcknowledged, threadOf } from "../delivery.js";
import { wake, type StepContext } from "../effects.js";
import { faultAll } from "../failures.js";
import { taken } from "../floor.js";
import { meaningOf, received, sent, type Meaning } from "../interpreter.js";
import { outgoingOf } from "../outgoing.js";
import { EMPTY, type Peer, type Thread } from "../state.js";
import { stopWithholding } from "../tasks.js";
import { dismiss, peersIn } from "../threads.js";
import { leaveRegions, unwind } from "./crossing.js";
import { proposeAgain, takeChoice } from "./interrupts.js";
import { announce } from "./marks.js";
import { chooserOf, membershipsAround, regionOf, setRegions, threadsAround } from "./open.js";
import type { Ending } from "./packages.js";
import type { Membership, NamedEntry } from "./state.js";

export function addMembership(
  cx: StepContext,
  thread: Thread,
  keeper: Peer,
  entry: number,
  stage: Membership["stage"],
): void {
  if (membershipsAround(cx.state, thread).some((known) => known.entry === entry)) return;
  const { open = EMPTY, memberships = EMPTY } = thread.regions ?? {};
  setRegions(thread, open, [...memberships, { keeper: keeper.index, entry, stage }]);
  proposeAgain(cx, thread);
}

/** The keeper has the only floor, and whatever was owed in the region is settled. */
export function takeEnding(
  cx: StepContext,
  keeper: Peer,
  flags: number,
  version: Version | undefined,
  entries: readonly NamedEntry[],
  { entry, interrupted, won, marks }: Ending,
  body: Reader,
): void {
  const { program, state } = cx;
  const isEnded = (one: Membership): boolean => one.entry === entry && one.keeper === keeper.index;
  const thread = threadsAround(state, threadOf(state, keeper)).find(({ regions }) =>
    regions?.memberships.some(isEnded),
  );
  if (!thread?.regions) throw new Violation("the mark of a region of which it is no member");
  if (state.phase !== "open" && body.remaining > 0) throw new Violation("a message came after that", "ended");
  const { open, memberships } = thread.regions;
  setRegions(thread, open, memberships.slice(0, memberships.findIndex(isEnded)));
  for (const one of entries) if (one.keeper === keeper.name) addMembership(cx, thread, keeper, one.number, "open");
  for (const peer of peersIn(state, thread)) {
    countAcknowledged(state, peer, peer.sent);
    peer.reported &&= undefined;
  }
  dismiss(state, thread);

  const bodies = body.remaining > 0 ? [body] : marks.map(bodyOfMark);
  let scope = won !== undefined && state.phase === "open" ? win(cx, thread, won) : thread.top.scope;
  for (const [index, one] of bodies.entries()) {
    // An agent that only marks can still reach has finished without them.
    if (state.phase !== "open") break;
    const code = one.u32();
    const meaning =
      interrupted && index === 0 ? interruptBy(cx, thread, code) : meaningOf(program, thread, code, "receives");
    scope = received(cx, thread, meaning, keeper.name, version, one, 1, 0);
  }
  // Slow observers hold back an ordinary message here as anywhere, but not a mark alone.
  if (interrupted || bodies[0] !== body) stopWithholding(cx);
  taken(cx, thread, keeper, flags, 1, state.phase === "open" && viewOf(program, thread.top).acts);
  wake(cx, thread);
  // The event, or this agent's own interrupt, can enter a region that it keeps.
  if (open !== thread.regions?.open) faultAll(cx, announce(cx, thread, { scope, before: open, sender: keeper }));
}

function bodyOfMark(code: number): Reader {
  const writer = new Writer(8);
  writer.u32(code);
  writer.uint(0);
  return new Reader(writer.copy());
}

/** Finds the call whose region the label interrupts, and ends all that is inside it. */
function interruptBy(cx: StepContext, thread: Thread, code: number): Meaning | undefined {
  for (let depth = depthOf(thread) - 1; depth >= 0; depth--) {
    const receive = at(cx.program.calls, frameAt(thread, depth).call).interrupts?.get(code);
    if (!receive) continue;
    unwind(cx, thread, depth);
    return { receive, depth };
  }
  unwind(cx, thread, depthOf(thread));
  return meaningOf(cx.program, thread, code, "interrupts");
}

/** This agent's proposed interrupt has happened. Gives the scope of its call. */
function win(cx: StepContext, thread: Thread, index: number): number {
  const region = thread.regions?.open[index];
  const chooser = region && chooserOf(cx.state, region);
  const outgoing = chooser && outgoingOf(cx, chooser);
  if (!region || !chooser || !outgoing) throw new Violation("it has taken an interrupt that was not proposed");
  takeChoice(chooser, outgoing);
  unwind(cx, thread, region.depth);
  leaveRegions(cx, thread, [regionOf(cx.program, chooser).number]);
  sent(cx, thread, outgoing, 1, true);
  return chooser.top.scope;
}
