// Whom a conversation's end still serves or waits for, given which peers have said that they are over.
import { rootOf } from "../core/lifecycle.js";
import type { Peer, State } from "../core/state.js";
import { at } from "../program/program.js";

export type IsOver = (peer: Peer) => boolean;

export function leadOf(state: State): Peer | undefined {
  const { floor } = rootOf(state);
  return floor.held ? undefined : state.peers[floor.lead];
}

/** Whether nobody can send this agent another event. A lead stays while anyone follows it, unless the run is over. */
export function isRunOver(state: State, isOver: IsOver): boolean {
  const { floor, split } = rootOf(state);
  if (!floor.held) return floor.lead >= 0 && isOver(at(state.peers, floor.lead));
  return !split && floor.unacknowledged === 0 && !floor.audience.some((index) => at(state.peers, index).wants);
}

/** Those who would probe this agent to find the floor. */
export function followersOf({ peers }: State, isOver: IsOver): Peer[] {
  return peers.filter((peer) => (peer.follows || peer.dropped) && !peer.broken && !isOver(peer));
}
