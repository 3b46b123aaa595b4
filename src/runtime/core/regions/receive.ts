// What each package about regions does, at the keeper and at a member.
import { readCause } from "../../abandonment.js";
import { Malformed, type Reader } from "../../bytes.js";
import { peerOf, threadOf } from "../delivery.js";
import type { StepContext } from "../effects.js";
import { fault, faultAnew } from "../failures.js";
import { agrees, NamedTwice, readIdentity } from "../late-roles.js";
import type { Header } from "../packages.js";
import { NONE, type Peer } from "../state.js";
import { stopWithholding } from "../tasks.js";
import { peersIn } from "../threads.js";
import { addMembership } from "./endings.js";
import { discardRefused, takeWelcomed } from "./events.js";
import {
  answered,
  countIn,
  countAsStopped,
  isFailing,
  owesOnlyMark,
  regionGuarding,
  stopAwaiting,
  welcome,
} from "./keeper.js";
import { Report } from "./member.js";
import { keptAround, threadsAround, type Kept } from "./open.js";
import { readNumbers, RegionKind, tell } from "./packages.js";
import type { Membership } from "./state.js";

export function takeRegionPackage(cx: StepContext, peer: Peer, { sequence }: Header, body: Reader): void {
  const { state } = cx;
  const kind = body.byte();
  const numbers = readNumbers(body);
  const kept = keptAround(state, threadOf(state, peer)).filter(({ entry }) => numbers.includes(entry.number));
  switch (kind) {
    case RegionKind.join:
      return join(cx, peer, numbers, kept, body);
    case RegionKind.welcome:
      // One that comes a second time, after the mark, must not make a member again.
      return sequence < peer.received ? undefined : welcomed(cx, peer, numbers, body);
    case RegionKind.refuse:
      return discardRefused(cx, peer, numbers);
    case RegionKind.stop:
      return takeStop(cx, peer, numbers);
    case RegionKind.stopped:
      for (const region of kept) answered(cx, region, peer);
      return;
    case RegionKind.over:
      peer.over = true;
      if (owesOnlyMark(peer)) stopAwaiting(cx, peer);
      return countAsStopped(cx, peer);
    case RegionKind.report:
      // The mark of a region that has ended is on its way to the member, and settles what it reports.
      return kept.length < numbers.length ? undefined : reported(cx, peer, kept, body);
    default:
      throw new Malformed("a package about regions is of no known kind");
  }
}

function join(cx: StepContext, peer: Peer, numbers: readonly number[], kept: readonly Kept[], body: Reader): void {
  const { program, state } = cx;
  if (program.late && !agrees(state, peer.name, readIdentity(body))) throw new NamedTwice(peer.name);
  const ended = numbers.filter((number) => !kept.some(({ entry }) => entry.number === number));
  if (ended.length > 0) {
    // It may be needed later, and waits here until then.
    peer.follows ||= peer.sent + peer.received === 0;
    return tell(cx, peer, RegionKind.refuse, ended);
  }
  const thread = threadOf(state, peer);
  if (kept.filter((region) => countIn(cx, thread, region, peer)).length > 0) welcome(cx, peer, kept);
}

function welcomed(cx: StepContext, keeper: Peer, numbers: readonly number[], body: Reader): void {
  const thread = threadOf(cx.state, keeper);
  for (const number of numbers) addMembership(cx, thread, keeper, number, body.byte() ? "stopped" : "open");
  takeWelcomed(cx);
}

/** The answer follows at the end of the step, or once this agent's events are acknowledged. */
function takeStop(cx: StepContext, keeper: Peer, numbers: readonly number[]): void {
  const { state, effects } = cx;
  const isNamed = (one: Membership): boolean => one.keeper === keeper.index && numbers.includes(one.entry);
  for (const thread of threadsAround(state, threadOf(state, keeper))) {
    const membership = thread.regions?.memberships.find(isNamed);
    if (membership?.stage !== "open") continue;
    membership.stage = "stopping";
    // The others cannot answer until they have these acknowledgements.
    stopWithholding(cx);
    for (const peer of peersIn(state, thread)) if (peer.told < peer.received) effects.owe(peer.index, true);
  }
}

function reported(cx: StepContext, member: Peer, kept: readonly Kept[], body: Reader): void {
  const { state } = cx;
  const what = body.byte();
  const peer = peerOf(state, body.string());
  const cause = readCause(body, peer.name, state.settings.self);
  if (isFailing(state, peer) || (what !== Report.needed && peer.dropped)) return;
  if (what === Report.gone || (what === Report.lead && peer.over)) {
    for (const { entry } of kept) entry.probesAll = true;
    return;
  }
  const isCovered = (one: Peer): boolean =>
    !!regionGuarding(state, one) || threadOf(state, one).deadlineThread !== NONE;
  // Two that have lost each other report each other, and the one whose failure is handled is taken to have failed.
  if (cause.reason === "silent" && cause.agent === peer.name && !isCovered(peer) && isCovered(member))
    fault(cx, member, { ...cause, agent: member.name });
  else faultAnew(cx, peer, cause);
}
