// Keeps one agent from having two parts in a conversation with late roles, where a namer may not know who is in it.
//
// Every name travels with its identity, and the first event between two agents carries both of theirs. An agent turns
// away a peer that takes it for another, and one that hears of two identities for a name abandons the conversation.
import { labelCode } from "../../machine/label.js";
import { Violation, writeCause, type Cause } from "../abandonment.js";
import type { Reader, Writer } from "../bytes.js";
import type { LoadedMove, Program } from "../program/program.js";
import { identityOf, learnIdentity } from "./cast.js";
import type { StepContext } from "./effects.js";
import { Kind, writeHeader, type Opening } from "./packages.js";
import { pickedIn } from "./picks.js";
import { EMPTY, NONE, ROOT, type Arguments, type Peer, type State } from "./state.js";

/** This agent has heard of two parts for another. */
export class NamedTwice extends Violation {
  constructor(readonly agent: string) {
    super("it was named for a late role, and is not new to the conversation", "refused");
  }
}

export function causeOf({ reason, agent, message }: NamedTwice): Cause {
  return { reason, agent, detail: message };
}

/** Learns the agent's identity, and says whether that agrees with what was known. */
export function agrees(state: State, agent: string, identity: number): boolean {
  learnIdentity(state, agent, identity);
  return identityOf(state, agent) === identity;
}

/** Gives identities to those whom the move names. Returns one that this agent has come to know as another meanwhile. */
export function learnNamed(
  { program, state }: StepContext,
  { acts }: LoadedMove,
  given: Arguments,
): string | undefined {
  const { length } = program.root.source.protocol.roles;
  for (const [index, act] of acts.entries()) {
    if (act.kind !== "pick" || act.lateRole === undefined) continue;
    for (const agent of pickedIn(given, index) ?? EMPTY) {
      // The seed is this agent's secret, so the number shows neither who has named the agent nor how many came before.
      const drawn = labelCode(`${state.seed} ${state.settings.self} ${agent}`);
      if (!agrees(state, agent, act.lateRole + length * (1 + drawn))) return agent;
    }
  }
  return undefined;
}

/** It is never 0 on the wire, which would begin the name of a version. */
export function writeIdentity(writer: Writer, state: State, agent: string): void {
  writer.uint(identityOf(state, agent) + 1);
}

export function readIdentity(body: Reader): number {
  const identity = body.uint() - 1;
  if (identity === NONE) throw new Violation("a package that does not say whom it is for and from");
  return identity;
}

/** Whether a `drop` is for this agent, and not for a second part that it has been named for and has never had. */
export function isOwnDrop(state: State, body: Reader): boolean {
  return readIdentity(body) === identityOf(state, state.settings.self);
}

/** Reads the identities that follow an opening. Says whether the event is for this agent, or throws `NamedTwice`. */
export function takeIdentities(cx: StepContext, peer: Peer, body: Reader): boolean {
  const { program, state } = cx;
  const [own, sender] = [readIdentity(body), readIdentity(body)];
  // A keeper's first event can be a mark, which may find the part over.
  const isKeeper = state.threads[ROOT]?.regions?.memberships.some(({ keeper }) => keeper === peer.index);
  if ((state.phase !== "open" && !isKeeper) || !isOwnRole(program, own) || !agrees(state, state.settings.self, own)) {
    turnAway(cx, peer);
    return false;
  }
  if (!agrees(state, peer.name, sender)) throw new NamedTwice(peer.name);
  return true;
}

/** Goes past the identities that follow an opening, and gives the sender's. */
export function senderIdentity(body: Reader): number {
  body.uint();
  return body.uint() - 1;
}

/**
 * Why the conversation cannot go on, if a peer that has had one part opens another. It has then forgotten the first and
 * counts its packages from the start, so links and channels would take them for repeats. Its host must ask this first.
 */
export function secondPart({ late }: Program, state: State, from: string, { rest }: Opening): Cause | undefined {
  const known = late && state.peers.some(({ name, met }) => met && name === from) ? identityOf(state, from) : NONE;
  return known !== NONE && rest && senderIdentity(rest.fork()) !== known ? notNew(from) : undefined;
}

function isOwnRole({ root: { source } }: Program, identity: number): boolean {
  const { roles } = source.protocol;
  return roles[identity % roles.length]?.name === source.role;
}

/** The agent's own part goes on, since a hub with a deadline only drops a member that refuses. */
function turnAway({ state, effects }: StepContext, peer: Peer): void {
  const { self } = state.settings;
  if (peer.broken?.reason === "refused" && peer.broken.agent === self) return;
  const cause = (peer.broken = notNew(self));
  writeCause(writeHeader(effects.begin(peer.index), Kind.abandon, state.tag, 0, 0), cause, self, peer.name);
  effects.commit(peer.index, false);
}

function notNew(agent: string): Cause {
  return { reason: "refused", agent, detail: "it has, or has had, another part in the conversation" };
}

/** An agent whose part is over remembers too little to tell that it was named anew, so its first answer counts as that. */
export function asRefusal(peer: Peer, cause: Cause): Cause {
  const isFirst = peer.sent > 0 && peer.acknowledged === 0 && peer.received === 0;
  return isFirst && cause.reason === "ended" && cause.agent === peer.name ? notNew(peer.name) : cause;
}
